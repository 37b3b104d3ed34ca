#include "sample_file.hpp"

#include <fmt/core.h>
#include <llvm/IR/DiagnosticHandler.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/ProfileData/SampleProfReader.h>
#include <llvm/Support/DataExtractor.h>
#include <llvm/Support/VirtualFileSystem.h>

#include <algorithm>

#include "pgoloop/profile/newer_llvm.hpp"
#include "pgoloop/support/error.hpp"

namespace pgoloop::profile {
namespace {

namespace sample = llvm::sampleprof;

// "SPROF42" as a LEB128 number, after the two bytes that hold the format.
constexpr std::string_view binary_magic = "\xd0\xb1\xf4\xc9\x94\xa8\x53";
constexpr char extensible_format = '\x84';
constexpr std::size_t head_bytes = 64 << 10;

// The default handler ends the process.
struct Silence : llvm::DiagnosticHandler {
  bool handleDiagnostics(const llvm::DiagnosticInfo& /*info*/) override { return true; }
};

class ParsedProfile {
 public:
  explicit ParsedProfile(const fs::path& file) {
    context_.setDiagnosticHandler(std::make_unique<Silence>());
    const auto open = [&](const fs::path& path) {
      return sample::SampleProfileReader::create(path.string(), context_, *llvm::vfs::getRealFileSystem());
    };
    auto created = open(file);
    if (created.getError() == llvm::sampleprof_error::unsupported_version)
      created = open(as_text_profile(file, Family::Samples));
    if (const std::error_code error = created ? (*created)->read() : created.getError()) {
      throw bad_input(fmt::format("cannot read the profile {}: {}", display_path(file), error.message()),
                      "export or copy it again");
    }
    reader_ = std::move(*created);
  }

  sample::SampleProfileReader* get() const { return reader_.get(); }

 private:
  llvm::LLVMContext context_;
  std::unique_ptr<sample::SampleProfileReader> reader_;
};

struct ParsedProfiles {
  std::map<Hash, std::shared_ptr<ParsedProfile>> by_content;
  Hash last_used;

  std::shared_ptr<ParsedProfile> of(const fs::path& file) {
    last_used = hash_file(file);
    std::shared_ptr<ParsedProfile>& known = by_content[last_used];
    if (!known) known = std::make_shared<ParsedProfile>(file);
    return known;
  }
};

// While a ParseOnce lives.
thread_local std::optional<ParsedProfiles> parsed_profiles;

class Reader {
 public:
  explicit Reader(const fs::path& file)
      : parsed_(parsed_profiles ? parsed_profiles->of(file) : std::make_shared<ParsedProfile>(file)) {}

  sample::SampleProfileReader* operator->() const { return parsed_->get(); }

 private:
  std::shared_ptr<ParsedProfile> parsed_;
};

std::string spelled(const sample::LineLocation& location) {
  return location.Discriminator == 0 ? std::to_string(location.LineOffset)
                                     : fmt::format("{}.{}", location.LineOffset, location.Discriminator);
}

std::string extended(std::string context, const std::string& caller, const sample::LineLocation& site) {
  context.append(context.empty() ? "" : " @ ").append(caller).append(":").append(spelled(site));
  return context;
}

std::uint64_t nested_total(const sample::FunctionSamples& samples) {
  std::uint64_t total = 0;
  for (const auto& [location, record] : samples.getBodySamples())
    total = llvm::SaturatingAdd(total, record.getSamples());
  for (const auto& [location, callees] : samples.getCallsiteSamples()) {
    for (const auto& [name, callee] : callees) total = llvm::SaturatingAdd(total, nested_total(callee));
  }
  return total;
}

bool is_duplicated_into_base(const sample::FunctionSamples& samples) {
  return (samples.getContext().getAllAttributes() & sample::ContextDuplicatedIntoBase) != 0;
}

void add_totals(const sample::FunctionSamples& samples, std::map<std::string, std::uint64_t>& totals) {
  std::uint64_t& total = totals[samples.getFunction().str()];
  for (const auto& [location, record] : samples.getBodySamples())
    total = llvm::SaturatingAdd(total, record.getSamples());
  for (const auto& [location, callees] : samples.getCallsiteSamples()) {
    for (const auto& [name, callee] : callees) {
      if (!is_duplicated_into_base(callee)) add_totals(callee, totals);
    }
  }
}

void walk(const sample::FunctionSamples& samples, const std::string& callers, bool in_duplicate,
          const std::function<void(const SampledContext&)>& visit) {
  const std::uint32_t attributes = samples.getContext().getAllAttributes();
  const bool duplicate = in_duplicate || (!callers.empty() && is_duplicated_into_base(samples));
  SampledContext context{.function = {.name = samples.getFunction().str(),
                                      .context = callers,
                                      .checksum = samples.getFunctionHash(),
                                      .context_sensitive = duplicate},
                         .should_be_inlined = (attributes & sample::ContextShouldBeInlined) != 0};
  FunctionRecord& function = context.function;
  for (const auto& [location, record] : samples.getBodySamples()) {
    function.counts.emplace_back(spelled(location), record.getSamples());
    function.total = llvm::SaturatingAdd(function.total, record.getSamples());
    function.maximum = std::max(function.maximum, record.getSamples());
    for (const auto& [callee, count] : record.getSortedCallTargets())
      context.calls.push_back({location.LineOffset, callee.str()});
  }
  for (const auto& [location, callees] : samples.getCallsiteSamples()) {
    for (const auto& [name, callee] : callees)
      context.calls.push_back({location.LineOffset, name.str(), nested_total(callee)});
  }
  visit(context);
  for (const auto& [location, callees] : samples.getCallsiteSamples()) {
    for (const auto& [name, callee] : callees)
      walk(callee, extended(callers, function.name, location), duplicate, visit);
  }
}

// "NAME:TOTAL:HEAD", not indented.
bool is_function_header(std::string_view line) {
  for (int field = 0; field < 2; ++field) {
    const std::size_t colon = line.find_last_not_of("0123456789");
    if (colon == std::string_view::npos || colon + 1 == line.size() || line[colon] != ':') return false;
    line = line.substr(0, colon);
  }
  return !line.empty() && !line.starts_with(' ');
}

}  // namespace

ParseOnce::ParseOnce() : is_outermost_(!parsed_profiles) {
  if (is_outermost_) parsed_profiles.emplace();
}

ParseOnce::~ParseOnce() {
  if (is_outermost_) {
    parsed_profiles.reset();
  } else if (parsed_profiles) {
    std::erase_if(parsed_profiles->by_content,
                  [](const auto& each) { return each.first != parsed_profiles->last_used; });
  }
}

SampleEncoding sample_encoding(const fs::path& file) {
  const std::string head = read_head(file, head_bytes);
  if (head.size() > 2 && std::string_view(head).substr(2).starts_with(binary_magic))
    return head.front() == extensible_format ? SampleEncoding::Extensible : SampleEncoding::Binary;
  for (const std::string& line : split(head, '\n')) {
    if (trim(line).empty() || trim(line).starts_with('#')) continue;
    return is_function_header(line) ? SampleEncoding::Text : SampleEncoding::None;
  }
  return SampleEncoding::None;
}

bool sections_complete(const fs::path& file) {
  const std::string head = read_head(file, head_bytes);
  const std::uint64_t size = fs::file_size(file);
  const llvm::DataExtractor data(head, true, 8);
  llvm::DataExtractor::Cursor cursor(0);
  data.getULEB128(cursor);  // magic
  data.getULEB128(cursor);  // version
  bool complete = true;
  for (std::uint64_t left = data.getU64(cursor); left > 0 && cursor; --left) {
    data.skip(cursor, 16);  // type and flags
    const std::uint64_t offset = data.getU64(cursor);
    complete &= llvm::SaturatingAdd(offset, data.getU64(cursor)) <= size;
  }
  return !llvm::errorToBool(cursor.takeError()) && complete;
}

Profile identify_samples(const fs::path& file) {
  return {file, Reader(file)->profileIsProbeBased() ? ProfileKind::Probe : ProfileKind::Line};
}

std::string layout_name(ContextLayout layout) {
  return layout == ContextLayout::Flat ? "flat" : "nested";
}

SampleTraits traits_of(const Profile& profile) {
  const Reader reader(profile.file);
  return {.layout = reader->profileIsCS() ? ContextLayout::Flat : ContextLayout::Nested,
          .preinlined = reader->profileIsPreInlined(),
          .hashed_names = reader->useMD5(),
          .partial = reader->getSummary().isPartialProfile()};
}

std::map<std::string, std::uint64_t> totals_by_function(const Profile& profile) {
  const Reader reader(profile.file);
  std::map<std::string, std::uint64_t> totals;
  for (const auto& [hash, samples] : reader->getProfiles()) {
    const bool has_callers = samples.getContext().getContextFrames().size() > 1;
    if (!has_callers || !is_duplicated_into_base(samples)) add_totals(samples, totals);
  }
  return totals;
}

void for_each_context(const Profile& profile, const std::function<void(const SampledContext&)>& visit) {
  const Reader reader(profile.file);
  std::vector<sample::NameFunctionSamples> sorted;
  sample::sortFuncProfiles(reader->getProfiles(), sorted);
  for (const auto& [hash, samples] : sorted) {
    std::string callers;
    if (samples->getContext().hasContext()) {
      for (const sample::SampleContextFrame& frame : samples->getContext().getContextFrames().drop_back())
        callers = extended(std::move(callers), frame.Func.str(), frame.Location);
    }
    walk(*samples, callers, false, visit);
  }
}

}  // namespace pgoloop::profile

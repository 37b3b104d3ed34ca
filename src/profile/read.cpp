#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/ProfileData/InstrProfReader.h>
#include <llvm/Support/MathExtras.h>

#include <algorithm>

#include "pgoloop/profile/newer_llvm.hpp"
#include "pgoloop/profile/profile.hpp"
#include "pgoloop/support/error.hpp"
#include "pgoloop/support/llvm_files.hpp"
#include "sample_file.hpp"

namespace pgoloop::profile {
namespace {

Error cannot_read(const fs::path& file, const std::string& reason) {
  return bad_input(fmt::format("cannot read the profile {}: {}", display_path(file), reason),
                   "make it again");
}

std::unique_ptr<llvm::MemoryBuffer> bytes_of(const fs::path& file) {
  auto buffer = load_file(file, Content::Text);
  if (!buffer) throw cannot_read(file, buffer.getError().message());
  return std::move(*buffer);
}

// Null if its format is newer than ours.
std::unique_ptr<llvm::InstrProfReader> open_indexed(const fs::path& file) {
  auto reader = llvm::IndexedInstrProfReader::create(bytes_of(file));
  if (reader) return std::move(*reader);
  const auto [code, detail] = llvm::InstrProfError::take(reader.takeError());
  if (code == llvm::instrprof_error::unsupported_version) return nullptr;
  throw cannot_read(file, llvm::InstrProfError(code, detail).message());
}

std::unique_ptr<llvm::InstrProfReader> open_counters(const fs::path& file) {
  if (auto indexed = open_indexed(file)) return indexed;
  auto reader = llvm::InstrProfReader::create(bytes_of(as_text_profile(file, Family::Counters)));
  if (!reader) throw cannot_read(file, llvm::toString(reader.takeError()));
  return std::move(*reader);
}

}  // namespace

Profile identify(const fs::path& file) {
  if (sample_encoding(file) != SampleEncoding::None) return identify_samples(file);
  const auto reader = open_counters(file);
  if (reader->hasCSIRLevelProfile()) return {file, ProfileKind::ContextSensitiveIr};
  return {file, reader->isIRLevelProfile() ? ProfileKind::Ir : ProfileKind::FrontEnd};
}

std::string build_id_of(const fs::path& file) {
  std::vector<llvm::object::BuildID> ids;
  const auto reader = open_indexed(file);
  if (!reader) return build_id_by_toolchain(file);
  if (llvm::Error error = reader->readBinaryIds(ids))
    throw cannot_read(file, llvm::toString(std::move(error)));
  return ids.empty() ? "" : llvm::toHex(ids.front(), true);
}

void for_each_function(const Profile& profile, const FunctionVisitor& visit) {
  if (is_sampled(profile.kind))
    return for_each_context(profile, [&](const SampledContext& context) { visit(context.function); });
  const auto reader = open_counters(profile.file);
  for (const llvm::NamedInstrProfRecord& record : *reader) {
    FunctionRecord function{.name = record.Name.str(),
                            .checksum = record.Hash,
                            .context_sensitive = profile.kind == ProfileKind::ContextSensitiveIr &&
                                                 llvm::NamedInstrProfRecord::hasCSFlagInHash(record.Hash)};
    for (const std::uint64_t count : record.Counts) {
      function.counts.emplace_back(std::to_string(function.counts.size()), count);
      function.total = llvm::SaturatingAdd(function.total, count);
      function.maximum = std::max(function.maximum, count);
    }
    visit(function);
  }
  if (reader->hasError()) throw cannot_read(profile.file, llvm::toString(reader->getError()));
}

namespace {

Summary summarize_counters(const Profile& profile, std::size_t hottest_wanted) {
  Summary summary;
  for_each_function(profile, [&](const FunctionRecord& function) {
    // The second round counts the same work again.
    if (function.context_sensitive) return;
    ++summary.functions;
    if (function.total == 0) return;
    ++summary.functions_reached;
    summary.total = llvm::SaturatingAdd(summary.total, function.total);
    if (hottest_wanted > 0) summary.hottest.emplace_back(function).counts = {};
  });
  return summary;
}

}  // namespace

Summary summarize(const Profile& profile, std::size_t hottest_wanted) {
  Summary summary =
      is_sampled(profile.kind) ? summarize_samples(profile) : summarize_counters(profile, hottest_wanted);
  std::ranges::sort(summary.hottest, [](const FunctionRecord& a, const FunctionRecord& b) {
    return std::tie(b.total, a.name) < std::tie(a.total, b.name);
  });
  summary.hottest.resize(std::min(summary.hottest.size(), hottest_wanted));
  return summary;
}

std::string display_name(const std::string& profile_name) {
  const std::size_t separator = profile_name.rfind(';');
  if (separator == std::string::npos)
    return llvm::demangle(profile_name.substr(0, profile_name.find(".__uniq.")));
  std::string_view file = std::string_view(profile_name).substr(0, separator);
  if (const std::size_t top = file.find("../source/"); top != std::string_view::npos)
    file.remove_prefix(top + 10);
  return fmt::format("{} [{}]", llvm::demangle(profile_name.substr(separator + 1)), file);
}

}  // namespace pgoloop::profile

#include "pgoloop/inlining/replay_file.hpp"

#include <fmt/core.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <map>

#include "pgoloop/support/error.hpp"
#include "pgoloop/toolchain/symbol_names.hpp"

namespace pgoloop::inlining {
namespace {

using llvm::StringRef;

constexpr StringRef positive = "' inlined into '";
constexpr StringRef negative = "' will not be inlined into '";
constexpr StringRef at_callsite = " at callsite ";
constexpr const char* form =
    "write: 'CALLEE' inlined into 'CALLER' at callsite CALLER:LINE:COLUMN; or 'will not be inlined into'";

// What else clang and lld print with -Rpass: other diagnostics, and the source line under each.
bool is_other_compiler_output(StringRef line) {
  if (line.ltrim("0123456789 ").starts_with("|")) return true;
  // A line that somebody wrote or edited is never skipped. The compiler's refusals have no call site.
  if (line.contains(positive) || line.contains(negative) || line.contains(at_callsite)) return false;
  return line.starts_with("In file included from") || line.ends_with(" generated.") ||
         (line.contains(": ") &&
          (line.contains("' not inlined into '") || line.contains("' is not inlined into '"))) ||
         line.contains("because its definition is unavailable") || line.contains("previous inlining ") ||
         line.contains("remark: ") || line.contains("warning: ") || line.contains("note: ");
}

// Tabs, no-break spaces and runs of blanks as one space. The unit's path keeps its runs.
std::string with_plain_spaces(StringRef line) {
  std::string plain;
  const std::size_t first_name = line.find(": '");
  const std::string spaced = replace_all(replace_all(line.str(), "\xc2\xa0", " "), "\t", " ");
  for (std::size_t i = 0; i < spaced.size(); ++i) {
    const bool in_prefix = first_name != StringRef::npos && i < first_name;
    if (spaced[i] != ' ' || !plain.ends_with(' ') || in_prefix) plain += spaced[i];
  }
  return plain;
}

class LineParser {
 public:
  explicit LineParser(std::string place) : place_(std::move(place)) {}

  ReplayLine parse(StringRef text) const {
    ReplayLine line{.inlined = !text.contains(negative)};
    const auto [before, after] = text.split(line.inlined ? positive : negative);
    if (after.empty()) throw malformed("this is not an inline decision", form);
    const auto [prefix, callee] = before.rsplit('\'');
    const auto [caller, rest] = after.split('\'');
    const auto [words, site] = rest.split(at_callsite);
    if (callee.empty() || caller.empty()) throw malformed("a function's name is missing", form);
    if (site.empty())
      throw malformed("there is no 'at callsite'",
                      "record it with -gline-tables-only, or " + std::string(form));
    line.callee = callee;
    line.caller = caller;
    if (words.contains("to match profiling context")) line.inliner = Inliner::Loader;
    read_prefix(prefix.rtrim(": "), line);
    const auto [chain, rest_of_line] = site.split(" #").first.split(';');
    if (rest_of_line.split('#').first.contains(at_callsite))
      throw malformed("there is a second decision on this line", "give each a line of its own");
    llvm::SmallVector<StringRef> frames;
    chain.split(frames, '@');
    for (const StringRef frame : frames) line.chain.push_back(parse_frame(frame.trim()));
    return line;
  }

 private:
  Error malformed(const std::string& problem, const std::string& hint) const {
    return bad_input(place_ + ": " + problem, hint);
  }

  void read_prefix(StringRef prefix, ReplayLine& line) const {
    const auto take = [&](const Strings& names) -> std::optional<int> {
      const auto [word, rest] = prefix.split(' ');
      const auto found = std::ranges::find(names, word.str());
      if (found == names.end()) return std::nullopt;
      prefix = rest.ltrim();
      return found - names.begin();
    };
    if (const auto phase = take(names_of(LtoPhase()))) line.phase = static_cast<LtoPhase>(*phase);
    const auto inliner = take(names_of(Inliner()));
    if (inliner) line.inliner = static_cast<Inliner>(*inliner);
    if (line.phase && inliner) line.unit = prefix;
    // Otherwise it is the compiler's own prefix, which has a source position or "remark:" in it.
    if (!line.phase && !inliner && !prefix.contains(':')) {
      const StringRef word = prefix.split(' ').first;
      Strings known = names_of(LtoPhase());
      append(known, names_of(Inliner()));
      if (nearest(word, known))
        throw malformed(fmt::format("'{}' is not a phase or an inliner", printable(word)),
                        suggest(word, known));
    }
    if (line.phase && !inliner && !prefix.empty()) {
      throw malformed(fmt::format("'{}' is not an inliner", printable(prefix.split(' ').first)),
                      suggest(prefix.split(' ').first, names_of(Inliner())));
    }
  }

  Frame parse_frame(StringRef text) const {
    const auto [start, end] = text.rsplit(':');
    const auto [function, line] = start.rsplit(':');
    const auto [column, discriminator] = end.split('.');
    Frame frame{function.str()};
    // A line before the function's first is negative in the store, and wraps around in LLVM's remarks.
    std::int64_t offset = 0;
    if (function.empty() || line.getAsInteger(10, offset) || offset < INT32_MIN || offset > UINT32_MAX ||
        column.getAsInteger(10, frame.column) ||
        (end.contains('.') && discriminator.getAsInteger(10, frame.discriminator))) {
      throw malformed(fmt::format("'{}' is not a call site", printable(text)),
                      "write FUNCTION:LINE:COLUMN, with LINE counted from the function's first line");
    }
    frame.line = static_cast<int>(offset);
    return frame;
  }

  std::string place_;
};

// Without -g, clang names C++ frames "push_back", not by their symbols. The outermost frame is the
// caller, and each one further in is a callee that an earlier line inlined at the next frame.
void qualify_frames(std::vector<ReplayLine>& lines) {
  std::multimap<std::tuple<std::string, int, int>, std::string> inlined_at;
  for (ReplayLine& line : lines) {
    const auto qualify = [](Frame& frame, const std::string& symbol) {
      if (!frame.function.starts_with("_Z") && symbol.starts_with("_Z") &&
          base_of_typed(frame.function) == base_name(symbol)) {
        frame.function = without_promotion(symbol);
      }
    };
    const auto key = [](const Frame& frame) { return std::tuple(frame.function, frame.line, frame.column); };
    qualify(line.chain.back(), line.caller);
    for (std::size_t i = line.chain.size() - 1; i > 0; --i) {
      for (auto [at, end] = inlined_at.equal_range(key(line.chain[i])); at != end; ++at)
        qualify(line.chain[i - 1], at->second);
    }
    if (!line.callee.starts_with("_Z")) continue;
    const auto [first, end] = inlined_at.equal_range(key(line.chain.front()));
    if (std::none_of(first, end, [&](const auto& known) { return known.second == line.callee; }))
      inlined_at.emplace(key(line.chain.front()), line.callee);
  }
}

}  // namespace

std::vector<ReplayLine> read_replay_file(const fs::path& file) {
  require_input_file(file, "the replay file", max_replay_bytes);
  std::vector<ReplayLine> lines;
  std::size_t number = 0;
  for_each_line(file, [&](std::string_view raw) {
    const std::string plain = with_plain_spaces(without_colours(raw));
    StringRef text = plain;
    if (++number == 1) text.consume_front("\xef\xbb\xbf");
    text = text.trim();
    const std::string place = fmt::format("{}:{}", display_path(file), number);
    if (text.contains('\0')) throw bad_input(place + ": this is not UTF-8 text", "save the file as UTF-8");
    if (text.contains('\r'))
      throw bad_input(place + ": its lines end in a bare carriage return",
                      "save the file with Unix or Windows line ends");
    if (text.empty() || text.starts_with("#") || is_other_compiler_output(text)) return;
    lines.push_back(LineParser(place).parse(text));
    lines.back().number = number;
  });
  qualify_frames(lines);
  return lines;
}

bool needs_replay_line(const InlineDecision& decision) {
  return !decision.chain.empty() &&
         (decision.reason != "always-inline" || decision.inliner == Inliner::Loader);
}

ReplayLine replay_line(const InlineDecision& decision) {
  return {0,
          decision.inlined,
          decision.callee,
          decision.caller,
          decision.chain,
          decision.phase,
          decision.inliner,
          decision.unit};
}

std::string format_chain(const std::vector<Frame>& chain) {
  std::string text;
  for (const Frame& frame : chain) {
    text += fmt::format("{}{}:{}:{}", text.empty() ? "" : " @ ", frame.function,
                        static_cast<std::uint32_t>(frame.line), frame.column);
    if (frame.discriminator != 0) text += fmt::format(".{}", frame.discriminator);
  }
  return text;
}

Hash hash_of(const std::vector<ReplayLine>& lines) {
  Hasher hasher;
  for (const ReplayLine& line : lines) hasher.add(format_line(line));
  return hasher.finish();
}

std::string format_line(const ReplayLine& line) {
  const std::string prefix = fmt::format("{} {} {}", line.phase ? name_of(*line.phase) : "",
                                         name_of(line.inliner), printable(line.unit));
  return fmt::format("{}: '{}{}{}'{}{};", trim(prefix), line.callee,
                     (line.inlined ? positive : negative).str(), line.caller, at_callsite.str(),
                     format_chain(line.chain));
}

}  // namespace pgoloop::inlining

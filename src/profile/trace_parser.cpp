#include "trace_parser.hpp"

#include <fmt/core.h>

#include <charconv>
#include <set>

#include <algorithm>
#include "pgoloop/profile/trace.hpp"
#include "pgoloop/support/error.hpp"
#include "pgoloop/support/text.hpp"

namespace pgoloop::profile {
namespace {

constexpr std::string_view own_header = "# pgoloop trace ";
constexpr std::string_view own_footer = "# end of trace: ";
constexpr std::size_t max_frames = 4096;
constexpr std::uint64_t near_bytes = 4096;
constexpr std::uint64_t max_weight_of_sample = std::uint64_t{1} << 32;

using ProcessId = std::uint64_t;

std::optional<std::uint64_t> number(std::string_view text, int base) {
  if (base == 16 && text.starts_with("0x")) text.remove_prefix(2);
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value, base);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return value;
}

// Removes the text up to and including `mark`, and gives what came before it.
std::string_view take_until(std::string_view& text, std::string_view mark) {
  const std::size_t at = std::min(text.find(mark), text.size());
  const std::string_view taken = text.substr(0, at);
  text.remove_prefix(std::min(at + mark.size(), text.size()));
  return taken;
}

// The same, but quicker, for the millions of short fields in a line of branches.
std::string_view take_until(std::string_view& text, char mark) {
  const std::size_t at = std::min(text.find(mark), text.size());
  const std::string_view taken = text.substr(0, at);
  text.remove_prefix(std::min(at + 1, text.size()));
  return taken;
}

std::string_view take_word(std::string_view& text) {
  while (text.starts_with(' ') || text.starts_with('\t')) text.remove_prefix(1);
  return take_until(text, ' ');
}

std::string_view without_deleted_mark(std::string_view path) {
  constexpr std::string_view mark = " (deleted)";
  return path.substr(0, path.size() - (path.ends_with(mark) ? mark.size() : 0));
}

// Leaves out the files that perf's field dso adds: "0x1(/app)/0x2(/app)/P/-/-/0", and " (/app)" after a leaf.
std::string without_files(std::string_view line) {
  std::string bare;
  while (contains(line, "(")) {
    bare += take_until(line, "(");
    const bool follows_leaf = bare.ends_with(' ');
    const auto ends_here = [&] {
      if (follows_leaf) return trim(line.substr(0, 8)).starts_with("0x");
      return line.starts_with("/0x") || (line.starts_with('/') && line.find('/', 1) <= 3);
    };
    do {
      take_until(line, ")");
    } while (!line.empty() && !ends_here());
  }
  return bare.append(line);
}

struct Frame {
  std::uint64_t value = 0;
  const std::string* path = nullptr;  // of its file, if the trace says
};

class AddressSpace {
 public:
  void map(std::uint64_t start, std::uint64_t end, FilePlace place) {
    // What lies beyond the new mapping stays as it was.
    const FilePlace after = find(end);
    edges_.erase(edges_.lower_bound(start), edges_.upper_bound(end));
    edges_[end] = after;
    edges_[start] = place;
    last_found_ = {};
  }

  FilePlace find(std::uint64_t address) const {
    if (address < last_found_.start || address >= last_found_.end) last_found_ = range_around(address);
    const FilePlace& place = last_found_.place;
    if (place.file == nullptr) return {};
    return {place.file, place.offset + (address - last_found_.start)};
  }

  // Takes the frame's value for an offset in its file.
  FilePlace find_offset(const Frame& frame) const {
    const auto known = files_.find(frame.path);
    return known == files_.end() ? FilePlace() : FilePlace{known->second, frame.value};
  }

  void name(const std::string* path, const MappedFile* file) { files_[path] = file; }

 private:
  struct Range {
    std::uint64_t start = 0;
    std::uint64_t end = 0;
    FilePlace place;  // of its start
  };

  Range range_around(std::uint64_t address) const {
    const auto after = edges_.upper_bound(address);
    if (after == edges_.begin() || after == edges_.end()) return {};
    const auto& [start, place] = *std::prev(after);
    return {start, after->first, place};
  }

  mutable Range last_found_;  // most branches stay in one file
  std::map<const std::string*, const MappedFile*> files_;
  std::map<std::uint64_t, FilePlace> edges_;  // each holds until the next
};

class Parser {
 public:
  Parser(const fs::path& trace, const std::function<void(const TraceSample&)>& visit, Thinning* thinning)
      : trace_(trace), visit_(visit), thinning_(thinning) {}

  void read(std::string_view line) {
    ++line_number_;
    if (line.starts_with('#')) return read_comment(line);
    if (const std::size_t at = line.find("PERF_RECORD_"); at != std::string_view::npos)
      return read_event(line.substr(at));
    if (trim(line).empty()) return start_sample();
    const bool names_files = contains(line, "(");
    if (contains(line, names_files ? ")/0x" : "/0x"))
      return names_files ? read_branches(without_files(line)) : read_branches(line);
    // It repeats the address of the frame after it.
    if (trim(line).ends_with("(inlined)")) return;
    const std::string_view numbers = take_until(line, " (");
    const auto path = paths_.find(without_deleted_mark(line.substr(0, line.rfind(')'))));
    read_lone_numbers(numbers, path == paths_.end() ? nullptr : &*path);
  }

  bool complete() const { return is_own_ ? promised_samples_ == samples_ : frames_.empty(); }

 private:
  Error malformed(std::string_view what) const {
    return bad_input(fmt::format("{}:{}: {}", display_path(trace_), line_number_, what),
                     "give a trace from 'pgoloop record', a perf.data file, or the output of 'perf script "
                     "--show-mmap-events --show-task-events -F pid,ip,dso,brstack'");
  }

  std::uint64_t require(std::string_view text, int base) const {
    if (const auto value = number(text, base)) return *value;
    throw malformed(
        fmt::format("'{}' is not {}", printable(text.substr(0, 40)), base == 16 ? "an address" : "a number"));
  }

  // A task that is exiting has lost its id.
  ProcessId require_process(std::string_view text) const {
    return text == "-1" ? ProcessId(-1) : require(text, 10);
  }

  void read_comment(std::string_view line) {
    if (line.starts_with(own_header)) {
      if (trim(line.substr(own_header.size())) != "1") throw malformed("a newer pgoloop wrote this trace");
      is_own_ = true;
    } else if (line.starts_with(own_footer)) {
      line.remove_prefix(own_footer.size());
      // Traces may be joined end to end.
      promised_samples_ = promised_samples_.value_or(0) + number(take_word(line), 10).value_or(0);
    } else if (line.starts_with(build_id_comment)) {
      line.remove_prefix(build_id_comment.size());
      const std::string_view id = take_word(line);
      build_ids_[std::string(without_deleted_mark(trim(line)))] = id;
    }
  }

  void read_event(std::string_view event) {
    start_sample();
    if (event.starts_with("PERF_RECORD_MMAP")) return read_mapping(event);
    if (event.starts_with("PERF_RECORD_FORK(")) {
      take_until(event, "(");
      const ProcessId child = require_process(take_until(event, ":"));
      take_until(event, "(");
      const ProcessId parent = require_process(take_until(event, ":"));
      if (child != parent) processes_[child] = processes_[parent];
    } else if (event.starts_with("PERF_RECORD_COMM exec")) {
      event.remove_prefix(event.rfind(':') + 1);
      processes_[require_process(take_until(event, "/"))] = {};
    }
  }

  void read_mapping(std::string_view event) {
    take_word(event);
    const auto process = number(take_until(event, "/"), 10);  // -1 for the kernel
    take_until(event, "[");
    const std::uint64_t start = require(take_until(event, "("), 16);
    const std::uint64_t size = require(take_until(event, ") @ "), 16);
    std::string_view identity = take_until(event, "]: ");
    const std::uint64_t offset = require(take_word(identity), 16);
    if (!contains(take_word(event), "x") || !process || start + size <= start) return;
    MappedFile file{std::string(without_deleted_mark(trim(event)))};
    const std::string* path = &*paths_.insert(file.path).first;
    take_until(identity, "<");
    file.build_id = take_until(identity, ">");
    if (file.build_id.empty() && build_ids_.contains(file.path)) file.build_id = build_ids_.at(file.path);
    const FilePlace place{&*files_.insert(std::move(file)).first, offset};
    for (AddressSpace* space : {&processes_[*process], &any_process_}) {
      space->map(start, start + size, place);
      space->name(path, place.file);
    }
  }

  void read_lone_numbers(std::string_view line, const std::string* path) {
    std::string_view rest = line;
    const std::string_view word = take_word(rest);
    const auto decimal = frames_.empty() && !line.starts_with('\t') ? number(word, 10) : std::nullopt;
    if (!trim(rest).empty()) {
      // A process id and a leaf: a sample that has no branches.
      require_process(word);
      require(trim(rest), 16);
      start_sample();
    } else if (word == "-1") {
      process_ = require_process(word);
    } else if (decimal && !is_own_ && (line.ends_with(' ') || processes_.contains(*decimal))) {
      process_ = decimal;
    } else if (decimal && word == line) {
      if (*decimal == 0 || *decimal > max_weight_of_sample) throw malformed("a weight is from 1 to 2^32");
      sample_.weight = *decimal;
    } else if (const std::uint64_t frame = require(word, 16); frames_.size() < max_frames) {
      frames_.push_back({frame, path});
    }
  }

  void read_branches(std::string_view line) {
    ++samples_;
    if (thinning_ != nullptr) sample_.weight *= thinning_->next();
    if (sample_.weight == 0) return start_sample();
    // Without a call stack, the line starts with the leaf, and before that may be a process id.
    std::string_view prefix = line.substr(0, line.rfind(' ', line.find("/0x")) + 1);
    line.remove_prefix(prefix.size());
    if (const std::string_view first = take_word(prefix); !trim(prefix).empty()) {
      process_ = require_process(first);
      require(trim(prefix), 16);
      frames_.clear();
    } else if (!first.empty()) {
      require(first, 16);
      frames_.clear();
    }
    const auto known = process_ ? processes_.find(*process_) : processes_.end();
    const AddressSpace& space = known == processes_.end() ? any_process_ : known->second;
    for (std::string_view entry = take_word(line); !entry.empty(); entry = take_word(line)) {
      const std::uint64_t from = require(take_until(entry, '/'), 16);
      const std::uint64_t to = require(take_until(entry, '/'), 16);
      sample_.branches.emplace_back(space.find(from), space.find(to));
    }
    if (sample_.branches.empty()) throw malformed("this is no line of branches");
    has_offsets_ = has_offsets_ || are_offsets(space);
    for (const Frame& frame : frames_)
      sample_.stack.push_back(has_offsets_ ? space.find_offset(frame) : space.find(frame.value));
    visit_(sample_);
    start_sample();
  }

  // Some versions of perf give a frame's offset in its file in place of its address.
  bool are_offsets(const AddressSpace& space) const {
    for (const Frame& frame : frames_) {
      const MappedFile* named = space.find_offset(frame).file;
      if (named != nullptr && space.find(frame.value).file == nullptr) return true;
    }
    // In a large program at a fixed address both may fit, but the leaf comes soon after the newest branch.
    if (frames_.empty()) return false;
    const FilePlace target = sample_.branches.front().second;
    const auto is_near = [&](const FilePlace& leaf) {
      return leaf.file != nullptr && leaf.file == target.file && leaf.offset - target.offset < near_bytes;
    };
    return is_near(space.find_offset(frames_.front())) && !is_near(space.find(frames_.front().value));
  }

  void start_sample() {
    sample_.weight = 1;
    sample_.stack.clear();
    sample_.branches.clear();
    frames_.clear();
    process_.reset();
  }

  const fs::path& trace_;
  const std::function<void(const TraceSample&)>& visit_;
  Thinning* thinning_;
  std::uint64_t line_number_ = 0;
  bool is_own_ = false;
  std::uint64_t samples_ = 0;
  std::optional<std::uint64_t> promised_samples_;

  std::map<std::string, std::string> build_ids_;
  std::set<MappedFile> files_;
  std::set<std::string, std::less<>> paths_;
  std::map<ProcessId, AddressSpace> processes_;
  // For samples that name no process: the latest mapping of each address.
  AddressSpace any_process_;

  std::optional<ProcessId> process_;
  std::vector<Frame> frames_;
  bool has_offsets_ = false;
  TraceSample sample_;
};

}  // namespace

Ending for_each_sample(const fs::path& trace, const std::function<void(const TraceSample&)>& visit,
                       Thinning* thinning) {
  Parser parser(trace, visit, thinning);
  const Ending ending = for_each_trace_line(trace, [&](std::string_view line) { parser.read(line); });
  return parser.complete() ? ending : Ending::CutShort;
}

Strings sampled_build_ids(const fs::path& trace) {
  if (!is_trace(trace))
    throw bad_input(display_path(trace) + " is no trace of branch samples",
                    "give what 'pgoloop record' wrote");
  std::map<std::string, std::uint64_t> samples;
  for_each_sample(trace, [&](const TraceSample& sample) {
    const MappedFile* last = nullptr;
    for (const auto& [from, to] : sample.branches) {
      if (from.file != nullptr && std::exchange(last, from.file) != from.file) ++samples[from.file->build_id];
    }
  });
  samples.erase("");
  Strings build_ids;
  for (const auto& [build_id, count] : samples) build_ids.push_back(build_id);
  std::ranges::sort(build_ids, std::greater<>(),
                    [&](const std::string& build_id) { return samples.at(build_id); });
  return build_ids;
}

bool is_trace(const fs::path& file) {
  const std::string head = trace_head(file);
  if (contains(head, {"\0", 1})) return false;
  return contains(head, own_header) || contains(head, "PERF_RECORD_MMAP") || contains(head, "/-/-/");
}

}  // namespace pgoloop::profile

#include "pgoloop/actions/action.hpp"

#include <algorithm>
#include "pgoloop/actions/nodes.hpp"

namespace pgoloop::actions {
namespace {

// To be raised when an entry of an earlier release would mean something else.
constexpr const char* format = "1";
// Well under the least that Linux allows for arguments and environment together.
constexpr std::size_t max_argument_bytes = 100'000;

// Spells paths and words alike in every tree and call.
class Mask {
 public:
  explicit Mask(const Site& site)
      : call_{site.call_id, "\x01run\x01"}, all_{{site.tree, "\x01tree\x01"}, call_} {
    if (!site.profile_folder.empty()) all_.push_back({site.profile_folder, "\x01profiles\x01"});
  }

  std::string hide_call(const std::string& text) const {
    return replace_all(text, call_.real, call_.stand_in);
  }
  std::string hide(std::string text) const {
    for (const Part& part : all_) text = replace_all(std::move(text), part.real, part.stand_in);
    return text;
  }
  std::string reveal(std::string text) const {
    for (const Part& part : all_) text = replace_all(std::move(text), part.stand_in, part.real);
    return text;
  }

  bool shows_in(std::string_view text) const {
    return std::ranges::any_of(all_, [&](const Part& part) { return contains(text, part.real); });
  }
  bool shows_in_file(const fs::path& file) const {
    return std::ranges::any_of(all_, [&](const Part& part) { return file_contains(file, part.real); });
  }

 private:
  struct Part {
    std::string real;
    const char* stand_in;
  };

  Part call_;
  std::vector<Part> all_;
};

// Such a flag has the same effect in every checkout.
bool removes_project(const std::string& word, const Site& site) {
  const std::string map = "-prefix-map=" + site.project.string() + "/=";
  return !site.project.empty() && (word == "-ffile" + map || word == "-fdebug" + map);
}

std::string cpu_description() {
  std::string description;
  for (const std::string& line : split(read_head("/proc/cpuinfo", 1 << 14), '\n')) {
    if (line.starts_with("model") || line.starts_with("flags")) description += line;
  }
  return description;
}

// Nothing if an input cannot be read, which the command will say better.
std::optional<Hash> key_of(const Action& action, const Site& site) {
  Strings parts = {digest_of_words(action.command.argv, site).hex, action.more_key};
  for (const fs::path& input : action.inputs) {
    std::error_code unreadable;
    if (!fs::is_regular_file(input, unreadable) || ::access(input.c_str(), R_OK) != 0) return std::nullopt;
    parts.push_back(hash_file(input).hex);
  }
  return hash_bytes(join(parts, {"\0", 1}));
}

fs::path response_file(const Site& site) {
  return site.scratch / (site.call_id + ".rsp");
}

fs::path identity_file(const fs::path& precompiled, const Site& site) {
  const fs::path place = (site.directory / precompiled).lexically_normal();
  return site.scratch / (hash_bytes(Mask(site).hide(place)).hex + ".identity");
}

bool is_device(std::string_view path) {
  return (path.starts_with("/proc/") && !path.starts_with(working_directory)) || path.starts_with("/sys/") ||
         path == "/dev/null" || path == "/dev/urandom";
}

// Turns a run into an entry.
class Recorder {
 public:
  Recorder(const Action& action, const Site& site, const Mask& mask)
      : action_(action), site_(site), mask_(mask) {}

  // Nothing if a hit could not stand for the run.
  std::optional<Entry> entry_for(const Observation& run) {
    for (const Access& access : run.accesses) {
      if (access.seen == Seen::Unrepeatable) return std::nullopt;
      take(access);
    }
    if (!saw_all() || mask_.shows_in(run.printed.output)) return std::nullopt;
    // A warning may name a generated header by its whole path.
    Entry entry{.printed = {run.printed.output, mask_.hide(run.printed.errors)}};
    if (!add_inputs(entry) || !add_outputs(entry)) return std::nullopt;
    return entry;
  }

 private:
  // Clang makes the paths of some outputs absolute.
  fs::path place_of(const std::string& path) const {
    return (site_.directory / replace_all(path, std::string(working_directory), ".")).lexically_normal();
  }

  void take(const Access& access) {
    const auto is_own = [&](const std::string& start) { return access.path.starts_with(start); };
    if (access.path.empty() || is_device(access.path) || std::ranges::any_of(action_.own_paths, is_own))
      return;
    if (access.path == response_file(site_)) return;
    if (access.seen == Seen::Written) {
      written_[place_of(access.path)] = access.path;
      return;
    }
    // Reading a path says more than looking it up.
    const auto [known, is_new] = looked_at_.try_emplace(access.path, &access);
    if (known->second->seen == Seen::Present) known->second = &access;
  }

  // A linker or an assembler that is linked statically reports nothing.
  bool saw_all() const {
    const auto was_read = [&](const fs::path& input) {
      return looked_at_.contains(input) && looked_at_.at(input)->seen == Seen::Read;
    };
    return std::ranges::all_of(action_.inputs, was_read) &&
           (action_.product.empty() || written_.contains(place_of(action_.product)));
  }

  bool add_inputs(Entry& entry) const {
    for (const auto& [path, access] : looked_at_) {
      if (written_.contains(place_of(path))) continue;
      std::optional<Input> input = input_from(*access);
      if (!input) return false;
      if (has_identity(path, site_)) {
        const fs::path identity = identity_file(path, site_);
        entry.inputs.push_back({Found::Content, mask_.hide(identity), hash_file(identity).hex});
        input = {.found = Found::File};
      }
      input->path = mask_.hide(path);
      // Another checkout has a file of its own in the place of this one.
      if (!site_.project.empty() && relative_inside(input->path, site_.project))
        entry.inputs.push_back(this_project());
      entry.inputs.push_back(*input);
    }
    return true;
  }

  Input this_project() const {
    return {Found::Content, mask_.hide(site_.scratch / project_note), hash_bytes(site_.project.string()).hex};
  }

  bool is_depfile(const std::string& file) const { return place_of(file) == place_of(action_.depfile); }

  std::optional<Output> keep_depfile(const std::string& file) const {
    const fs::path hidden = site_.scratch / (site_.call_id + ".hidden");
    write_file(hidden, mask_.hide(read_file(file)));
    std::optional<Output> output = site_.cache->keep(hidden);
    fs::remove(hidden);
    return output;
  }

  bool add_outputs(Entry& entry) const {
    Strings files;
    for (const auto& [place, path] : written_) {
      const bool was_temporary = !fs::exists(path);
      if (!was_temporary) files.push_back(path);
    }
    for (const std::string& file : files) {
      const bool is_in_tree = relative_inside(place_of(file), site_.tree).has_value();
      if (!is_in_tree || !fs::is_regular_file(file)) return false;
      if (!is_depfile(file) && mask_.shows_in_file(file)) return false;
    }
    for (const std::string& file : files) {
      std::optional<Output> output = is_depfile(file) ? keep_depfile(file) : site_.cache->keep(file);
      if (!output) return false;
      output->path = mask_.hide(file);
      entry.outputs.push_back(*output);
    }
    return true;
  }

  const Action& action_;
  const Site& site_;
  const Mask& mask_;
  std::map<std::string, const Access*> looked_at_;
  std::map<fs::path, std::string> written_;  // as spelled, by place
};

std::optional<Outcome> reuse(const Hash& key, const Cache& cache, const Mask& mask) {
  const auto still_holds = [&](Input input) {
    input.path = mask.reveal(input.path);
    return is_unchanged(input);
  };
  const std::optional<Entry> entry = cache.find(
      key, [&](const Entry& candidate) { return std::ranges::all_of(candidate.inputs, still_holds); });
  if (!entry) return std::nullopt;
  for (const Output& output : entry->outputs) {
    if (cache.restore(output, mask.reveal(output.path))) continue;
    for (const Output& restored : entry->outputs) ::unlink(mask.reveal(restored.path).c_str());
    return std::nullopt;
  }
  Outcome outcome{.reused = true,
                  .printed = {entry->printed.output, mask.reveal(entry->printed.errors)},
                  .finding = entry->finding};
  for (const Input& input : entry->inputs) {
    if (input.found == Found::Nothing) outcome.missing.push_back(mask.reveal(input.path));
    if (input.found == Found::Content) outcome.read.push_back(mask.reveal(input.path));
  }
  return outcome;
}

}  // namespace

Hash digest_of_words(const Strings& words, const Site& site) {
  const Mask mask(site);
  Strings parts = {format, site.compiler, mask.hide(site.directory)};
  bool follows_define = false;
  for (const std::string& word : words) {
    const std::string hidden = removes_project(word, site) ? word.substr(0, word.find('=')) : mask.hide(word);
    // Code can depend on a macro's text without containing it.
    parts.push_back(follows_define || contains(hidden, "-D") ? mask.hide_call(word) : hidden);
    follows_define = word == "-D" || word == "--define-macro";
    if (word.ends_with("=native")) parts.push_back(cpu_description());
  }
  for (const char* name : {"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "OBJC_INCLUDE_PATH",
                           "OBJCPLUS_INCLUDE_PATH", "LIBRARY_PATH", "COMPILER_PATH", "SOURCE_DATE_EPOCH",
                           "CCC_OVERRIDE_OPTIONS", "CLANG_NO_DEFAULT_CONFIG", "LLD_REPRODUCE"})
    parts.push_back(environment_value(name));
  return hash_bytes(join(parts, {"\0", 1}));
}

std::optional<Hash> digest_of_reads(const Observation& run, const Strings& left_out, const Site& site) {
  const Mask mask(site);
  std::string reads;
  for (const Access& access : run.accesses) {
    if (access.seen == Seen::Unrepeatable) return std::nullopt;
    if (access.seen != Seen::Read || is_device(access.path) || access.path == response_file(site)) continue;
    if (std::ranges::count(left_out, access.path) > 0) continue;
    const std::optional<Input> input = input_from(access);
    if (!input) return std::nullopt;
    reads += mask.hide(access.path) + '\0' + input->hash;
  }
  return reads.empty() ? std::nullopt : std::optional(hash_bytes(reads));
}

bool has_identity(const std::string& file, const Site& site) {
  const bool is_precompiled = file.ends_with(".pch") || file.ends_with(".gch");
  return is_precompiled && fs::exists(identity_file(file, site));
}

void set_identity(const fs::path& precompiled, const std::optional<Hash>& identity, const Site& site) {
  const fs::path file = identity_file(precompiled, site);
  fs::remove(file);
  if (identity) write_file(file, identity->hex);
}

Strings fitted(Strings argv, const Site& site) {
  std::size_t bytes = 0;
  for (const std::string& word : argv) bytes += word.size() + 1 + sizeof(char*);
  if (bytes <= max_argument_bytes) return argv;
  std::string text;
  for (std::size_t i = 1; i < argv.size(); ++i)
    text += '"' + replace_all(replace_all(argv[i], "\\", "\\\\"), "\"", "\\\"") + "\"\n";
  write_file(response_file(site), text);
  return {argv[0], "@" + response_file(site).string()};
}

Outcome perform(const Action& action, const Site& site) {
  const Mask mask(site);
  const std::optional<Hash> key = site.cache && action.may_be_kept ? key_of(action, site) : std::nullopt;
  if (key) {
    if (std::optional<Outcome> reused = reuse(*key, *site.cache, mask)) {
      if (fs::exists(action.depfile)) write_file(action.depfile, mask.reveal(read_file(action.depfile)));
      return *reused;
    }
  }

  const Command command = {fitted(action.command.argv, site), action.command.variables};
  const Observation run = action.execute ? action.execute(command) : observe_here(command, site);
  Outcome outcome{
      .exit_status = run.exit_status, .was_observed = !run.accesses.empty(), .printed = run.printed};
  // A failure may be the machine's, as when the disk is full, so it is never kept.
  if (run.exit_status != 0) return outcome;
  if (action.examine) outcome.finding = action.examine(run);
  for (const Access& access : run.accesses) {
    if (access.seen == Seen::Missing) outcome.missing.push_back(access.path);
    if (access.seen == Seen::Read && !is_device(access.path)) outcome.read.push_back(access.path);
  }
  if (!key || !outcome.was_observed) return outcome;
  if (std::optional<Entry> entry = Recorder(action, site, mask).entry_for(run)) {
    entry->finding = outcome.finding;
    site.cache->add(*key, *entry);
  }
  return outcome;
}

}  // namespace pgoloop::actions

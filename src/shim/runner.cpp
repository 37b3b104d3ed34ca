#include "runner.hpp"

#include <fcntl.h>

#include <algorithm>
#include <set>

#include "pgoloop/actions/backends.hpp"
#include "pgoloop/shim/objects.hpp"
#include "pgoloop/support/hash.hpp"
#include "pgoloop/support/stopwatch.hpp"
#include "promotion.hpp"
#include "replay.hpp"
#include "replay_lines.hpp"

namespace pgoloop::shim {
namespace {

using actions::Outcome;

constexpr std::size_t max_error_bytes = 8000;

void append_to(const fs::path& log, const std::string& record) {
  write_all(open_file(log, O_WRONLY | O_APPEND).get(), record, log);
}

void print(const actions::Printed& printed) {
  write_all(STDOUT_FILENO, printed.output, "standard output");
  write_all(STDERR_FILENO, printed.errors, "standard error");
}

// Profile flags define these, but a shared front half gets no such flags.
bool mentions_profile_macros(const fs::path& file) {
  return fs::is_regular_file(file) && file_contains(file, "__LLVM_INSTR_PROFILE_");
}

std::string reader_of_profile_macros(const actions::Observation& run, const actions::Site& site) {
  for (const actions::Access& access : run.accesses) {
    // A precompiled header lists every macro, and has an identity only if its sources mention none of these.
    if (access.seen != actions::Seen::Read || has_identity(access.path, site)) continue;
    if (mentions_profile_macros(access.path)) return access.path;
  }
  return "";
}

actions::Action action_for(const Step& step) {
  return {.command = {step.record.argv},
          .inputs = step.inputs,
          .product = step.product,
          .depfile = step.depfile,
          .may_be_kept = step.may_be_kept};
}

// These steer GNU ld, and the search for it.
std::string linker_environment(const TreeLayout& tree) {
  Strings values;
  for (const char* name : {"PATH", "LD_LIBRARY_PATH", "LD_RUN_PATH", "LDEMULATION", "GNUTARGET"})
    values.push_back(replace_all(environment_value(name), tree.root.string(), ""));
  return join(values, "\n");
}

void note_node_work(const std::vector<actions::NodeWork>& done, CommandRecord& record) {
  for (const actions::NodeWork& work : done) {
    record.nodes.push_back(work.node);
    record.node_seconds.push_back(work.seconds);
  }
}

void add_replay(const ReplayOptions& replay, actions::Action& action) {
  append(action.command.argv, replay.words);
  append(action.own_paths, replay.files);
  action.more_key += replay.content.hex;
}

}  // namespace

Runner::Runner(const TreeLayout& tree, const ShimConfig& config, const std::string& call_id)
    : tree_(tree),
      config_(config),
      marks_(tree),
      site_{.tree = tree.root,
            .profile_folder = config.profile_folder,
            .project = config.project,
            .scratch = tree.scratch(),
            .directory = fs::current_path(),
            .call_id = call_id,
            .compiler = config.compiler_identity,
            .observer = config.observer,
            .helpers = config.helpers} {
  if (!config.cache.empty())
    site_.cache.emplace(actions::CacheFolder{config.cache}, config.helpers.cache_address);
}

int Runner::check(const Step& step) const {
  append_to(tree_.commands(), encode(step.record));
  if (!step.may_be_kept || !site_.cache || config_.in_place)
    actions::become(actions::fitted(step.record.argv, site_));
  actions::Action action = action_for(step);
  // With -g, clang would otherwise write this tree's path into the object.
  action.command.variables["PWD"] = actions::working_directory;
  action.more_key = linker_environment(tree_);
  const Outcome outcome = perform(action, site_);
  print(outcome.printed);
  return outcome.exit_status;
}

Outcome Runner::attempt(Step& step) const {
  const Stopwatch clock;
  const double cpu_before = cpu_seconds_of_children();
  Outcome outcome = step.record.is_link() ? link(step) : compile(step);
  step.record.seconds = clock.seconds();
  step.record.local_cpu_seconds = cpu_seconds_of_children() - cpu_before;
  return outcome;
}

int Runner::conclude(Step& step, const Outcome& outcome) const {
  CommandRecord& record = step.record;
  print(outcome.printed);
  record.exit_status = outcome.exit_status;
  if (record.exit_status == 0) {
    note_results(step, outcome);
    note_reads(step, outcome);
  } else {
    record.errors = replace_all(outcome.printed.errors.substr(0, max_error_bytes), {"\0", 1}, "");
  }
  append_to(tree_.commands(), encode(record));
  return record.exit_status;
}

std::string Runner::driver_diagnostics(const Rewriter& rewriter) const {
  // Most calls of a build differ only in these values, on which the driver has no opinion.
  std::string kind_of_call = rewriter.verbatim().at(1) == "--driver-mode=g++" ? "c++" : "c";
  kind_of_call += rewriter.links() ? " link" : " compile";
  for (const Argument& argument : rewriter.call().arguments) {
    const bool has_own_value = argument.role == Role::Output || argument.role == Role::IncludePath ||
                               argument.role == Role::Dependency || argument.is_compiled();
    const std::string value = argument.value.value_or("");
    kind_of_call += '\n' + (argument.flag.starts_with("-D") ? "-D" : argument.flag) + argument.language;
    kind_of_call += has_own_value ? fs::path(value).extension().string() : value;
  }
  const fs::path silent_mark = tree_.scratch() / (hash_bytes(kind_of_call).hex + ".silent");
  if (fs::exists(silent_mark)) return "";

  Strings argv = rewriter.verbatim();
  // Clang refuses a header among a link's inputs, but gcc takes it, and so does the shim.
  for (const Unit& unit : rewriter.units()) {
    if (rewriter.links() && unit.input.role == Role::Header) std::erase(argv, *unit.input.value);
  }
  argv.emplace_back("-###");
  std::string diagnostics;
  for (const std::string& line :
       split(observe(actions::Command{fitted(argv, site_)}, site_.observer).printed.errors, '\n')) {
    const bool is_command = line.starts_with(" \"");
    if (!is_command && (contains(line, "warning: ") || contains(line, "error: "))) diagnostics += line + '\n';
  }
  if (diagnostics.empty()) write_file(silent_mark, "");
  return diagnostics;
}

Outcome Runner::compile(Step& step) const {
  // A tree from the first release has no observer, and may still be installed from.
  const bool is_observed = !config_.in_place && !config_.observer.empty();
  if (is_observed && step.halves && !fs::exists(tree_.unobserved_mark())) {
    if (std::optional<Outcome> outcome = compile_in_halves(step)) return *outcome;
  }
  if (step.record.kind == CommandKind::Compile && !config_.ccache.empty())
    return run_unobserved(behind_ccache(step.record.argv, step));
  if (!is_observed) return run_unobserved(step.record.argv);
  return step.header_words.empty() ? compile_whole(step) : precompile(step);
}

// Its finding is a file that keeps it from being shared, if there is one.
Outcome Runner::front_half(const Step& step) const {
  const Halves& halves = *step.halves;
  if (config_.ccache.empty()) {
    return perform(
        {.command = {halves.front},
         .inputs = step.inputs,
         .product = halves.bitcode,
         .depfile = step.depfile,
         .examine = [&](const actions::Observation& run) { return reader_of_profile_macros(run, site_); }},
        site_);
  }
  Outcome outcome = run_unobserved(behind_ccache(halves.front, step));
  if (outcome.exit_status != 0) return outcome;
  // Preprocessed source gets no dependency file.
  for (const std::string& file : parse_depfile(fs::exists(step.depfile) ? read_file(step.depfile) : "")) {
    if (mentions_profile_macros(file)) outcome.finding = file;
  }
  return outcome;
}

// Nothing if the source has to be compiled whole after all.
std::optional<Outcome> Runner::compile_in_halves(Step& step) const {
  const Halves& halves = *step.halves;
  const Outcome front = front_half(step);
  // A probe must fail as it does without the front half's flags.
  if (front.exit_status != 0)
    return step.record.treatment == Treatment::Plain ? std::nullopt : std::optional(front);
  if (!front.was_observed) write_file(tree_.unobserved_mark(), "");
  std::optional<Outcome> outcome;
  const bool may_be_shared = front.was_observed && front.finding.empty();
  if (may_be_shared) {
    const ReplayOptions replay = replay_options(tree_, step.record, "back", halves.bitcode);
    actions::Action back{.command = {halves.back}, .inputs = {halves.bitcode}, .product = step.product};
    if (const std::optional<Strings> plain = without_idle_replay(halves.back, replay)) {
      back.command.argv = *plain;
    } else {
      add_replay(replay, back);
    }
    std::vector<actions::NodeWork> on_nodes;
    back.execute = [&](const actions::Command& command) {
      return observe_anywhere(command, {step.product, step.record.remarks}, site_, on_nodes);
    };
    outcome = perform(back, site_);
    note_node_work(on_nodes, step.record);
    if (outcome->exit_status == 0) append(step.record.argv, replay.words);
  }
  ::unlink(halves.bitcode.c_str());
  // The back half knows no #pragma that silences a warning, and its errors show no source line.
  if (!outcome || outcome->exit_status != 0) return std::nullopt;

  if (front.reused) step.record.reuse = outcome->reused ? Reuse::All : Reuse::Part;
  outcome->printed = {
      front.printed.output + outcome->printed.output,
      front.printed.errors + replace_all(outcome->printed.errors, halves.bitcode, step.record.source)};
  append(outcome->missing, front.missing);
  return outcome;
}

Outcome Runner::compile_whole(Step& step) const {
  actions::Action action = action_for(step);
  add_replay(replay_options(tree_, step.record, "whole"), action);
  step.record.argv = action.command.argv;
  Outcome outcome = perform(action, site_);
  if (outcome.reused) step.record.reuse = Reuse::All;
  return outcome;
}

// It is made anew in each build, and known by what went into it, less the profile.
Outcome Runner::precompile(const Step& step) const {
  Strings profiles;
  for (const std::string& flag : config_.compile_flags) profiles.push_back(flag.substr(flag.find('=') + 1));
  std::optional<Hash> reads;
  actions::Action action = action_for(step);
  action.examine = [&](const actions::Observation& run) {
    reads = digest_of_reads(run, profiles, site_);
    return reader_of_profile_macros(run, site_);
  };
  Outcome outcome = perform(action, site_);
  std::optional<Hash> identity;
  if (reads && outcome.finding.empty())
    identity = hash_bytes(digest_of_words(step.header_words, site_).hex + reads->hex);
  set_identity(step.product, identity, site_);
  return outcome;
}

Outcome Runner::link(Step& step) const {
  CommandRecord& record = step.record;
  actions::Action action = action_for(step);
  const ReplayOptions replay = replay_options(tree_, record, "link");
  add_replay(replay, action);
  record.argv = action.command.argv;
  if (config_.observer.empty()) return run_unobserved(record.argv);
  if (!has_lto(record.treatment)) action.more_key += linker_environment(tree_);
  if (!step.backend_folder.empty()) {
    actions::Backends backends{step.backend_group, step.backend_folder, record.remarks, record.argv};
    if (!replay.words.empty()) {
      backends.shared_input = {functions_of_backend,
                               std::bind_front(&LinesByFunction::digest_for, LinesByFunction(replay.lines))};
    }
    action.own_paths.push_back(step.backend_folder);
    action.more_key += step.backend_group.hex;
    action.execute = [&, backends](const actions::Command& command) {
      actions::LinkObservation observed = observe_link(command, backends, site_);
      if (observed.backends_reused > 0) record.reuse = Reuse::Part;
      note_node_work(observed.on_nodes, record);
      return std::move(observed.run);
    };
  }
  Outcome outcome = perform(action, site_);
  if (outcome.reused) record.reuse = Reuse::All;
  return outcome;
}

Outcome Runner::run_unobserved(Strings argv) const {
  const Descriptor place = take_place(site_);
  return {.exit_status = actions::run_unobserved(actions::fitted(std::move(argv), site_))};
}

// ccache is disabled for the build, so that one in front of the shim cannot answer for it.
Strings Runner::behind_ccache(const Strings& command, const Step& step) const {
  ::unsetenv("CCACHE_DISABLE");
  Strings extra = split(own_extra_files_, ':');
  extra.insert(extra.end(), step.named_files.begin(), step.named_files.end());
  ::setenv("CCACHE_EXTRAFILES", join(extra, ":").c_str(), 1);
  for (const std::string& setting : config_.ccache_environment) ::putenv(const_cast<char*>(setting.c_str()));
  Strings argv = actions::fitted(command, site_);
  argv.insert(argv.begin(), config_.ccache);
  return argv;
}

void Runner::note_results(Step& step, const Outcome& outcome) const {
  CommandRecord& record = step.record;
  const bool makes_object = !record.is_link() || is_partial_link(record);
  if (makes_object && fs::is_regular_file(record.output)) record.output_hash = hash_file(record.output).hex;
  record.fingerprint = fingerprint_of(record.output);
  marks_.add_output(record);
  // The build may move or rewrite its object before the remarks are read.
  std::error_code already_there;
  if (record.kind == CommandKind::Compile && !record.remarks.empty())
    fs::create_hard_link(record.output, tree_.object_of(record), already_there);
  if (record.kind == CommandKind::Compile) note_promotion(tree_, record);
  if (!record.is_link()) return;

  // A linker script or a response file of the linker's may have named more.
  std::set<fs::path> listed;
  for (const ObjectId& object : objects_of(tree_, record)) listed.insert(object.file);
  std::vector<fs::path> more;
  for (const std::string& path : outcome.read) {
    const fs::path file = (record.directory / fs::path(path)).lexically_normal();
    if (relative_inside(file, tree_.root) && listed.insert(file).second) more.push_back(file);
  }
  marks_.list_objects(more, site_.call_id + ".more-objects", record);
}

void Runner::note_reads(const Step& step, const Outcome& outcome) const {
  const CommandRecord& record = step.record;
  // Ninja deletes a dependency file as soon as it has read it. Plain assembly gets none.
  Reads reads{.directory = record.directory,
              .depfile = fs::exists(step.depfile) ? read_file(step.depfile) : ""};
  for (const fs::path& file : step.named_files) reads.depfile += "\nflags: " + replace_all(file, " ", "\\ ");
  // Not every linker can write a dependency file.
  if (record.is_link() && !has_lto(record.treatment)) {
    for (const std::string& file : outcome.read) reads.depfile += "\nread: " + replace_all(file, " ", "\\ ");
  }
  for (const std::string& path : outcome.missing) {
    const bool may_be_outside = path.starts_with('/') || contains(path, "source/../");
    if (may_be_outside) reads.missing.push_back(path);
  }
  append_to(tree_.reads(), encode(reads));
  if (relative_inside(step.depfile, tree_.scratch())) ::unlink(step.depfile.c_str());
}

}  // namespace pgoloop::shim

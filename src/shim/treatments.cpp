#include "treatments.hpp"

#include <algorithm>
#include <csignal>

#include "pgoloop/shim/objects.hpp"
#include "pgoloop/support/patterns.hpp"

namespace pgoloop::shim {
namespace {

using actions::Outcome;

bool turns_lto_off(const CompilerCall& call) {
  bool is_off = false;
  for (const Argument& argument : call.arguments) {
    if (argument.flag == "-fno-lto") is_off = true;
    if (argument.flag == "-flto" || argument.flag.starts_with("-flto=")) is_off = false;
  }
  return is_off;
}

// A compile that was killed says nothing of its flags.
bool may_be_our_fault(const Outcome& outcome) {
  for (const int signal : {SIGHUP, SIGINT, SIGKILL, SIGTERM}) {
    if (outcome.exit_status == 128 + signal) return false;
  }
  return outcome.exit_status != 0 && !names_machine_fault(outcome.printed.errors);
}

// Merely leaving it out would not do, since another flag may imply it.
void turn_off(const std::string& flag, Step& step) {
  const std::string opposite = "-fno-" + flag.substr(2);
  step.record.argv.push_back(opposite);
  step.record.left_out_flag = flag;
  if (!step.halves) return;
  step.halves->front.push_back(opposite);
  step.halves->back.push_back(opposite);
}

void list_inputs(const TreeLayout& tree, const std::string& call_id, CommandRecord& link) {
  Marks(tree).list_objects(input_files(link), call_id + ".objects", link);
}

class Call {
 public:
  Call(const TreeLayout& tree, const ShimConfig& config, const Rewriter& rewriter, const std::string& call_id)
      : tree_(tree),
        config_(config),
        rewriter_(rewriter),
        call_id_(call_id),
        runner_(tree, config, call_id) {}

  int run() const {
    if (rewriter_.is_check()) return runner_.check(rewriter_.check());
    std::vector<Step> steps;
    for (const Unit& unit : rewriter_.units()) steps.push_back(first_choice(unit));

    // It may be a probe that asks whether a flag is taken. The steps are all told to ignore unused ones.
    const auto is_plain = [](const Step& step) { return step.record.treatment == Treatment::Plain; };
    if (!steps.empty() && std::ranges::all_of(steps, is_plain)) {
      const std::string diagnostics = runner_.driver_diagnostics(rewriter_);
      if (contains(diagnostics, "error: ")) return runner_.check(rewriter_.check());
      write_all(STDERR_FILENO, diagnostics, "standard error");
    }
    for (std::size_t i = 0; i < steps.size(); ++i) {
      if (const int status = compile(rewriter_.units()[i], steps[i])) return status;
    }
    return rewriter_.links() ? link() : 0;
  }

 private:
  std::optional<Advice> advice_for(const Strings& keys) const {
    if (config_.reach == Reach::Guided) return find_advice(tree_, keys);
    return Advice{.treatment = config_.reach == Reach::None ? Treatment::Plain : Treatment::Full};
  }

  Step first_choice(const Unit& unit) const {
    const std::optional<Advice> found = advice_for(unit.keys);
    Advice advice = found.value_or(Advice{.treatment = Treatment::Plain});
    const auto reduce = [&](Treatment lesser, const char* why) {
      if (lesser != advice.treatment && unit.input.role == Role::Source)
        advice = {.treatment = lesser, .why = why};
    };
    const fs::path source = (fs::current_path() / *unit.input.value).lexically_normal();
    const fs::path name =
        relative_inside(source, config_.project.empty() ? tree_.source() : fs::path(config_.project))
            .value_or(unit_of(tree_, {.source = source}));
    if (config_.honours_no_lto && turns_lto_off(rewriter_.call()))
      reduce(without_lto(advice.treatment), "the project gives -fno-lto");
    if (is_covered_by(config_.no_lto_patterns, name)) reduce(without_lto(advice.treatment), "[build] no_lto");
    if (is_covered_by(config_.no_profile_patterns, name))
      reduce(without_profile(advice.treatment), "[build] no_profile");
    const bool is_fat = found && found->is_fat && has_lto(advice.treatment);
    Step step = rewriter_.compile(unit, advice.treatment, is_fat ? Strings{fat_objects_flag} : Strings());
    step.record.why = advice.why;
    step.record.unforeseen = !found;
    return step;
  }

  // Each has less of pgoloop's flags than `step`, and those that lose least come first.
  std::vector<Step> fallbacks(const Unit& unit, const Step& step) const {
    const Treatment treatment = step.record.treatment;
    std::vector<Step> steps;
    for (const std::string& flag : config_.dispensable_flags) {
      if (has_profile(treatment)) turn_off(flag, steps.emplace_back(rewriter_.compile(unit, treatment)));
    }
    if (treatment == Treatment::Full) {
      steps.push_back(rewriter_.compile(unit, Treatment::NoLto));
      steps.push_back(rewriter_.compile(unit, Treatment::NoProfile));
    }
    if (treatment != Treatment::Plain) steps.push_back(rewriter_.compile(unit, Treatment::Plain));
    return steps;
  }

  int compile(const Unit& unit, Step& step) const {
    const Outcome outcome = runner_.attempt(step);
    // Only the reference shows that the source itself is sound. Standard input cannot be read twice.
    if (config_.reach == Reach::Guided && may_be_our_fault(outcome) && unit.input.value != "-") {
      for (Step& lesser : fallbacks(unit, step)) {
        const Outcome again = runner_.attempt(lesser);
        if (again.exit_status != 0) continue;
        lesser.record.why = "it fails otherwise, with: " + first_error(outcome.printed.errors);
        lesser.record.errors = first_error(outcome.printed.errors);
        return runner_.conclude(lesser, again);
      }
    }
    return runner_.conclude(step, outcome);
  }

  int link() const {
    const Marks marks(tree_);
    Step step = rewriter_.plain_link();
    list_inputs(tree_, call_id_, step.record);
    Advice advice = advice_for(step.record.keys).value_or(Advice{.treatment = Treatment::Plain});
    // A side program, or a probe, may take objects that are changed for an output's sake.
    if (advice.treatment == Treatment::Plain) advice = {.only_with_changed_objects = true};
    if (advice.only_with_changed_objects && !marks.takes_changed_objects(step.record))
      advice.treatment = Treatment::Plain;
    if (advice.treatment != Treatment::Plain) {
      std::vector<fs::path> inputs;
      for (const fs::path& input : step.inputs)
        inputs.push_back((fs::current_path() / input).lexically_normal());
      const Strings listings = step.record.listings;
      step = rewriter_.changed_link(advice, marks.level_of(inputs));
      step.record.listings = listings;
    }
    const Outcome outcome = runner_.attempt(step);
    return runner_.conclude(step, outcome);
  }

  const TreeLayout& tree_;
  const ShimConfig& config_;
  const Rewriter& rewriter_;
  const std::string& call_id_;
  Runner runner_;
};

}  // namespace

int run_compiler(const TreeLayout& tree, const ShimConfig& config, const Strings& driver,
                 const Strings& arguments, const std::string& call_id) {
  const Rewriter rewriter(tree, config, fs::current_path(), driver, arguments, call_id);
  return Call(tree, config, rewriter, call_id).run();
}

int run_linker(const TreeLayout& tree, const ShimConfig& config, const Strings& arguments,
               const std::string& call_id) {
  const Runner runner(tree, config, call_id);
  Step step{
      {.kind = CommandKind::DirectLink, .directory = fs::current_path(), .treatment = Treatment::Plain}};
  CommandRecord& record = step.record;
  record.argv = {find_program("ld").value_or(config.linker)};
  append(record.argv, expand_response_files(arguments, record.directory));

  // Any object may be bitcode then, which only lld reads.
  if (config.reach == Reach::AllButChecks) {
    Strings with_lld = record.argv;
    with_lld.front() = config.linker;
    const actions::Observation run = observe(actions::Command{with_lld}, config.observer);
    if (run.exit_status != 0) actions::become(record.argv);
    write_all(STDOUT_FILENO, run.printed.output, "standard output");
    write_all(STDERR_FILENO, run.printed.errors, "standard error");
    return 0;
  }
  if (config.configuring) actions::become(record.argv);
  list_inputs(tree, call_id, record);
  if (record.listings.empty()) actions::become(record.argv);

  const auto named = std::ranges::find(record.argv, "-o");
  const bool names_output = record.argv.end() - named > 1;
  record.output = (fs::current_path() / (names_output ? *(named + 1) : "a.out")).lexically_normal();
  record.keys = {key_of_link(tree, record.output)};
  if (Marks(tree).takes_changed_objects(record)) {
    record.treatment = Treatment::NoLto;
    // The profile runtime needs the C library after it.
    const auto c_library = std::ranges::find(record.argv, "-lc");
    if (c_library != record.argv.end() && !is_partial_link(record))
      record.argv.insert(c_library, config.direct_linker_flags.begin(), config.direct_linker_flags.end());
  }
  record.first_appended = record.argv.size();
  const Outcome outcome = runner.attempt(step);
  return runner.conclude(step, outcome);
}

}  // namespace pgoloop::shim

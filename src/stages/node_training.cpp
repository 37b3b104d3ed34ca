#include "pgoloop/stages/node_training.hpp"

#include <fmt/core.h>

#include "pgoloop/cluster/errand.hpp"
#include "pgoloop/config/record.hpp"
#include "pgoloop/engine/stage_log.hpp"
#include "pgoloop/stages/machines.hpp"
#include "pgoloop/stages/sample.hpp"
#include "pgoloop/stages/train.hpp"
#include "pgoloop/support/log_excerpt.hpp"

namespace pgoloop::stages {
namespace {

// It may be secret, so it is not written to a file.
constexpr const char* build_env_variable = "PGOLOOP_BUILD_ENV";

struct Request {
  Document plan;
  std::size_t workload = 0;
  Build build;
  std::optional<collect::Sampler> sampler;
  engine::ProjectNotes project;
  std::string install;
  Strings install_writes;
  fs::path log;

  void fields(auto& field) {
    field("plan", plan);
    field("workload", workload);
    field("build", build);
    field("sampler", sampler);
    field("project", project);
    field("install", install);
    field("install_writes", install_writes);
    field("log", log);
  }
};

struct Answer {
  ExitStatus status = ExitStatus::Done;
  std::string error;
  std::string hint;
  engine::StageResult result;
  std::vector<store::Dependency> dependencies;
  std::vector<Hash> objects;  // each is a file of that name beside the answer
  std::map<std::string, store::Byproduct> byproducts;

  void fields(auto& field) {
    field("status", status);
    field("error", error);
    field("hint", hint);
    field("result", result);
    field("dependencies", dependencies);
    field("objects", objects);
    field("byproducts", byproducts);
  }
};

Request request_for(const WorkloadOnBuild& subject, const std::optional<collect::Sampler>& sampler,
                    const Workplace& place) {
  const Setup& setup = subject.setup;
  store::GenerationOrigin recorded;
  config::record_plan({.plan = setup.plan}, recorded);
  const auto workload = std::ranges::find(setup.plan.workloads, subject.workload);
  return {.plan = *recorded.plan,
          .workload = static_cast<std::size_t>(workload - setup.plan.workloads.begin()),
          .build = subject.build,
          .sampler = sampler,
          .project = setup.files.notes(),
          .install = setup.host.install,
          .install_writes = setup.host.install_writes,
          .log = place.log};
}

Document take_answer(const fs::path& folder, const WorkloadOnBuild& subject, const std::string& node,
                     Workplace& place) {
  const auto answer = Document::parse(read_file(folder / "answer")).as<Answer>();
  const std::string where = node.empty() ? "" : " on " + node;
  subject.setup.files.take_in_workload({answer.byproducts.begin(), answer.byproducts.end()});
  if (answer.status != ExitStatus::Done) throw Error(answer.status, answer.error, answer.hint);
  for (const Hash& object : answer.objects) {
    require_intact(folder / object.hex, object);
    place.keep(folder / object.hex);
  }
  place.traces.commands = {subject.command_row()};
  place.traces.dependencies = answer.dependencies;
  place.result = answer.result;
  place.result.summary += where;
  return answer.result.output;
}

Document run_stage(const Request& request, engine::ProjectFiles& files, Workplace& place) {
  const Plan plan = *config::plan_of({.origin = {.plan = request.plan}});
  buildsys::HostSettings host{.install = request.install, .install_writes = request.install_writes};
  host.env = Document::parse(environment_value(build_env_variable)).as<decltype(host.env)>();
  ::unsetenv(build_env_variable);
  const Toolchain toolchain = find_toolchain(plan.clang);
  const Setup setup{plan, host, toolchain, files};
  const WorkloadOnBuild subject{setup, plan.workloads.at(request.workload), request.build};
  constexpr auto exactly = Fields::Mode::WriteExactly;
  if (request.sampler) return Document::of(Sample{subject, *request.sampler}.run(place), exactly);
  return Document::of(Train{subject}.run(place), exactly);
}

}  // namespace

std::optional<Document> train_on_node(const WorkloadOnBuild& subject,
                                      const std::optional<collect::Sampler>& sampler, Workplace& place) {
  const Setup& setup = subject.setup;
  if (setup.host.cluster.engine == cluster::EngineKind::Local) return std::nullopt;
  if (collect::has_standard_input()) {
    place.mention(
        "training runs on this machine, since it may read pgoloop's standard input; add </dev/null if it "
        "does not");
    return std::nullopt;
  }
  const Nodes nodes(setup, place);
  const TemporaryDirectory tries(place.directory);
  fs::path folder;
  int count = 0;
  cluster::Errand errand(nodes.pool(), [&] {
    folder = tries.path() / std::to_string(++count);
    fs::create_directory(folder);
    write_file(folder / "request", exact_text(request_for(subject, sampler, place)));
    return cluster::Task{.argv = {own_program(), "node", "train", "--", folder},
                         .directory = setup.project(),
                         .variables = {{build_env_variable, exact_text(setup.host.env)}},
                         .log = place.log};
  });
  // The node does that, since only it can tell where its writes have got to.
  place.limits_log = false;
  const ProcessExit exit = *errand.wait_for({}, place.tick);
  nodes.mention_losses();
  if (!exit.ok()) {
    throw failure(
        fmt::format("pgoloop {} on node {}\n{}", exit.describe(), errand.node(), log_excerpt(place.log)),
        "check the memory and time that options under [cluster] ask for");
  }
  return take_answer(folder, subject, errand.node(), place);
}

void train_for_caller(const fs::path& folder) {
  const auto request = Document::parse(read_file(folder / "request")).as<Request>();
  // SQLite cannot be shared between machines.
  const TemporaryDirectory own;
  store::Store stand_in(own.path(), store::Purpose::Create);
  engine::ProjectFiles files(stand_in, request.project);
  Workplace place{.store = stand_in, .directory = folder, .log = request.log};
  place.tick = [&] { engine::limit_log(place.log, place.log_marks); };
  Answer answer;
  try {
    place.result.output = run_stage(request, files, place);
    for (const Hash& object : place.traces.objects)
      fs::copy_file(stand_in.object_path(object), folder / object.hex, fs::copy_options::skip_existing);
    answer = {
        .result = place.result, .dependencies = place.traces.dependencies, .objects = place.traces.objects};
  } catch (const std::exception& exception) {
    const Error error = as_error(exception);
    if (error.status() >= ExitStatus::Interrupted) throw;
    answer = {error.status(), error.what(), error.hint()};
  }
  for (const auto& [file, byproduct] : store::byproducts(stand_in)) answer.byproducts[file] = byproduct;
  write_file(folder / "answer", exact_text(answer));
}

}  // namespace pgoloop::stages

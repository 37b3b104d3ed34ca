#include "pgoloop/stages/machines.hpp"

#include <fmt/core.h>

#include "pgoloop/support/installation.hpp"

namespace pgoloop::stages {
namespace {

// What a node must have too.
struct Expectations {
  Hash pgoloop;
  fs::path clang;
  Hash toolchain;
  fs::path project;
  // A file that was just made in the store, so that a folder of the same name does not pass for it.
  fs::path witness;

  void fields(auto& field) {
    field("pgoloop", pgoloop);
    field("clang", clang);
    field("toolchain", toolchain);
    field("project", project);
    field("witness", witness);
  }
};

Hash own_identity() {
  return hash_bytes(PGOLOOP_VERSION + identity_of_file(own_program()).hex +
                    identity_of_file(shim_program()).hex);
}

// The tries of `tune` and `bisect` must not each wait in the cluster's queue.
struct Allocation {
  Allocation(const cluster::ClusterSettings& settings, const Workplace& place)
      : witness(place.store.scratch_directory()),
        pool(allocate_with_slurm(settings, place.tick), {own_program(), "node", "work"},
             settings.timeout_seconds) {}

  TemporaryDirectory witness;
  cluster::Pool pool;
};

}  // namespace

void check_machines(const buildsys::HostSettings& host) {
  const bool has_cluster = host.cluster.engine != cluster::EngineKind::Local;
  if (!host.cache.enabled && (has_cluster || !host.cache.remote.url.empty())) {
    throw bad_input(fmt::format("the cache is turned off, but {} works through it",
                                has_cluster ? "the cluster" : "its server"),
                    "set enabled = true under [cache]");
  }
  remote::check(host.cache.remote);
  if (has_cluster) cluster::require_slurm();
}

Nodes::Nodes(const Setup& setup, Workplace& place) : place_(place) {
  if (setup.host.cluster.engine == cluster::EngineKind::Local) return;
  const auto progress = std::exchange(place.progress, [] { return "waiting for the cluster"; });
  static Allocation allocation(setup.host.cluster, place);
  pool_ = &allocation.pool;
  const Expectations expected{own_identity(), setup.toolchain.clang, setup.toolchain.identity,
                              setup.project(), allocation.witness.path()};
  pool_->require_of_nodes({own_program(), "node", "check", "--", exact_text(expected)}, place.tick);
  place.progress = progress;
  mention_losses();
}

std::vector<cluster::Machine> Nodes::machines() const {
  return pool_ == nullptr ? std::vector<cluster::Machine>() : pool_->machines();
}

void Nodes::mention_losses() const {
  if (pool_ == nullptr) return;
  for (const std::string& note : pool_->take_notes()) place_.mention(note);
}

std::optional<std::string> obstacle_on_node(const std::string& expectations) {
  const auto expected = Document::parse(expectations).as<Expectations>();
  if (own_identity() != expected.pgoloop) return "has another pgoloop at " + own_program().string();
  if (!fs::exists(expected.witness)) return "does not share the store";
  if (!fs::exists(expected.project)) return "does not share the project";
  if (!fs::exists(expected.clang)) return "has no " + expected.clang.string();
  const Toolchain own = find_toolchain(expected.clang);
  if (own.identity == expected.toolchain) return std::nullopt;
  return fmt::format("has another clang at {}: a {} whose files differ from ours", expected.clang.string(),
                     own.version);
}

}  // namespace pgoloop::stages

#include "pgoloop/cluster/pool.hpp"

#include <gtest/gtest.h>

#include "pgoloop/cluster/errand.hpp"
#include "pgoloop/support/error.hpp"

namespace pgoloop::cluster {
namespace {

// Each machine's name is a script that plays its worker.
struct Scripts : Engine {
  explicit Scripts(std::vector<Machine> given) : all(std::move(given)) {}
  std::vector<Machine> machines() const override { return all; }
  Strings command_on(const Machine& machine, const Strings&) const override {
    return shell_command(machine.name);
  }

  std::vector<Machine> all;
};

const std::string obedient = R"(echo Welcome; while read -r order; do echo "$order"; done)";
const std::string dying = "read -r order";
const std::string hanging = "sleep 100";

Pool pool_of(const std::vector<Machine>& machines, double timeout = 60) {
  return {std::make_unique<Scripts>(machines), {}, timeout};
}

TEST(Pool, RunsNoMoreTasksThanThereAreCpus) {
  Pool pool = pool_of({{"read -r a; read -r b; echo \"$b\"; read -r c; echo \"$c\"; cat >/dev/null", 2}});
  std::array<Ticket, 4> tickets = {};
  for (Ticket& ticket : tickets) ticket = pool.submit({.cpus = &ticket == &tickets[0] ? 2 : 1});
  EXPECT_FALSE(pool.wait_for(tickets[1], 0.3));
  pool.cancel(tickets[0]);
  EXPECT_TRUE(pool.wait_for(tickets[1], 30));
}

TEST(Pool, TheWorkOfALostNodeGoesToAnother) {
  Pool pool = pool_of({{dying}, {obedient}});
  int tries = 0;
  Errand errand(&pool, [&] { return Task{.argv = {std::to_string(++tries)}}; });
  EXPECT_TRUE(errand.wait_for({})->ok());
  EXPECT_EQ(errand.node(), obedient);
  EXPECT_EQ(tries, 2);
  EXPECT_EQ(pool.take_notes(), Strings{"node read -r order is left out, since it went away"});
}

TEST(Pool, WithNoNodeLeftTheWorkIsDoneHere) {
  Pool pool = pool_of({{hanging}}, 0.2);
  Errand errand(&pool, [] { return Task{.argv = shell_command("exit 3")}; });
  EXPECT_EQ(errand.wait_for({})->code, 3);
  EXPECT_TRUE(pool.wait_for(pool.submit({}), 30)->is_lost());
  EXPECT_TRUE(contains(join(pool.take_notes(), "\n"), "no node is left"));
}

TEST(Slurm, ListsCpusInGroups) {
  EXPECT_EQ(slurm_machines({"a", "b", "c"}, "72(x2),36"),
            (std::vector<Machine>{{"a", 72}, {"b", 72}, {"c", 36}}));
  EXPECT_THROW(slurm_machines({"a", "b"}, "4"), Error);
  EXPECT_THROW(slurm_machines({}, ""), Error);
}

}  // namespace
}  // namespace pgoloop::cluster

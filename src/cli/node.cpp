// What pgoloop starts on the nodes of a cluster.
#include "pgoloop/cli/commands.hpp"
#include "pgoloop/stages/machines.hpp"
#include "pgoloop/stages/node_training.hpp"
#include "pgoloop/support/interrupt.hpp"

namespace pgoloop::cli {
namespace {

void add_action(Command& node, const std::string& name, const std::string& summary,
                const std::function<Outcome(const std::string& argument)>& action) {
  const auto words = std::make_shared<Strings>();
  Command command = node.subcommand(name, summary, "pgoloop node " + name);
  command.hide();
  command.wrapped_command(*words, "What the caller has to say, after '--'");
  command.on_run([words, action](const Globals&) { return action(join(*words, " ")); });
}

}  // namespace

void add_node(Command& root) {
  Command node = root.subcommand("node", "What runs on the nodes of a cluster", "pgoloop node work");
  node.hide();
  add_action(node, "work", "Run the tasks that come on standard input", [](const std::string&) {
    cluster::work_for_pool();
    return Outcome();
  });
  add_action(node, "check", "Say what this node lacks", [](const std::string& expectations) {
    const std::optional<std::string> obstacle = stages::obstacle_on_node(expectations);
    return Outcome{.text = obstacle.value_or(""), .exit_status = obstacle ? 1 : 0};
  });
  add_action(node, "train", "Run one workload", [](const std::string& folder) {
    defer_interrupts();
    stages::train_for_caller(folder);
    return Outcome();
  });
}

}  // namespace pgoloop::cli

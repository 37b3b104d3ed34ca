#include "pgoloop/cluster/broker.hpp"

#include "pgoloop/actions/calls.hpp"
#include "pgoloop/support/records.hpp"

namespace pgoloop::cluster {

std::string run_for_shim(Pool& pool, const std::string& request, const std::stop_token& stop) {
  const actions::NodeCall call = records::decode<actions::NodeCall>(request).value();
  Task task{.argv = call.argv, .directory = call.directory, .cpus = call.cpus};
  for (const std::string& assignment : call.environment) {
    const std::size_t equals = assignment.find('=');
    task.variables[assignment.substr(0, equals)] = assignment.substr(equals + 1);
  }
  const Ticket ticket = pool.submit(task);
  while (!stop.stop_requested()) {
    if (const std::optional<Result> result = pool.wait_for(ticket, 0.1))
      return result->exit.ok() ? result->node : "";
  }
  pool.cancel(ticket);
  return "";
}

}  // namespace pgoloop::cluster

#include "pgoloop/cluster/errand.hpp"

#include "pgoloop/cluster/pool.hpp"
#include "pgoloop/support/interrupt.hpp"
#include "pgoloop/support/stopwatch.hpp"

namespace pgoloop::cluster {

Errand::Errand(Pool* pool, std::function<Task()> next_try) : pool_(pool), next_try_(std::move(next_try)) {
  start();
}

Errand::~Errand() {
  if (pool_ != nullptr) pool_->cancel(ticket_);
}

void Errand::start() {
  if (pool_ == nullptr || pool_->machines().empty()) {
    here_.emplace(next_try_().spec());
  } else {
    ticket_ = pool_->submit(next_try_());
  }
}

std::optional<ProcessExit> Errand::wait_for(std::optional<double> seconds, const Tick& tick) {
  constexpr double seconds_between_ticks = 0.1;
  for (const Stopwatch waited; !here_;) {
    throw_if_interrupted();
    const std::optional<Result> result =
        pool_->wait_for(ticket_, std::min(seconds.value_or(1), seconds_between_ticks));
    if (result && !result->is_lost()) {
      node_ = result->node;
      return result->exit;
    }
    if (result) start();
    if (seconds && waited.seconds() >= *seconds) return std::nullopt;
    if (tick) tick();
  }
  return here_->wait_for(seconds, tick);
}

}  // namespace pgoloop::cluster

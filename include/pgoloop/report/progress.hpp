#pragma once

#include "pgoloop/store/jobs.hpp"

namespace pgoloop::report {

// Shows a job's events on standard error: a live line on a terminal, plain lines anywhere else.
class Progress {
 public:
  Progress();

  void operator()(const store::Event& event);

 private:
  void print(const std::string& line) const;

  bool live_;
  double last_sign_of_life_ = 0;
};

}  // namespace pgoloop::report

// What is hot in other work, such as production's, and cold in a training.
#pragma once

#include "pgoloop/coverage/heat.hpp"

namespace pgoloop::coverage {

// The cold part of one function.
struct Gap {
  std::string function;
  std::string file;
  int line = 0;          // the hottest of its cold lines, or its first
  double share = 0;      // of all the work there
  bool entered = false;  // the training ran other parts of the function

  void fields(auto& field) {
    field("function", function);
    field("file", file);
    field("line", line);
    field("share", share);
    field("entered", entered);
  }
};

struct Gaps {
  // Shares of all the work there.
  double untrained = 0;
  double unknown = 0;     // in functions that this build does not have
  double ambiguous = 0;   // under a name that a trained and an untrained function share; taken as trained
  std::vector<Gap> gaps;  // the largest first
};

// A line is cold here if it has less than a thousandth of the share that it has there. Where either side does
// not know the line, that goes for its function. `code` is the build's that was trained.
Gaps find_gaps(const Heat& here, const CodeMap& code, const Heat& there);

}  // namespace pgoloop::coverage

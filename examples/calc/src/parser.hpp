#pragma once

#include "tree.hpp"

struct Program {
  Tree body;
  std::size_t variable_count;
};

Program parse(const std::string& source);

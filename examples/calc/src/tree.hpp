#pragma once

#include <memory>
#include <vector>

#include "value.hpp"

using Variables = std::vector<Value>;

struct Node {
  virtual ~Node() = default;
  virtual Value run(Variables& variables) const = 0;
};
using Tree = std::shared_ptr<const Node>;

Tree constant(const Value& value);
Tree variable(std::size_t slot);
Tree assignment(std::size_t slot, const Tree& value);
Tree binary(char operation, const Tree& left, const Tree& right);
Tree block(const std::vector<Tree>& statements);
Tree branch(const Tree& condition, const Tree& then, const Tree& otherwise);
Tree loop(const Tree& condition, const Tree& body);
Tree print(const Tree& value);

#include "tree.hpp"

#include <cstdio>

namespace {

template <typename Action>
struct NodeFor final : Node {
  explicit NodeFor(Action given) : action(std::move(given)) {}
  Value run(Variables& variables) const override { return action(variables); }

  Action action;
};

template <typename Action>
Tree node(Action action) {
  return std::make_shared<NodeFor<Action>>(std::move(action));
}

}  // namespace

Tree constant(const Value& value) {
  return node([=](Variables&) { return value; });
}

Tree variable(std::size_t slot) {
  return node([=](Variables& variables) { return variables.at(slot); });
}

Tree assignment(std::size_t slot, const Tree& value) {
  return node([=](Variables& variables) {
    variables.at(slot) = value->run(variables);
    return Value();
  });
}

Tree binary(char operation, const Tree& left, const Tree& right) {
  return node(
      [=](Variables& variables) { return ::apply(operation, left->run(variables), right->run(variables)); });
}

Tree block(const std::vector<Tree>& statements) {
  return node([=](Variables& variables) {
    for (const Tree& statement : statements) statement->run(variables);
    return Value();
  });
}

Tree branch(const Tree& condition, const Tree& then, const Tree& otherwise) {
  return node([=](Variables& variables) {
    return (is_true(condition->run(variables)) ? then : otherwise)->run(variables);
  });
}

Tree loop(const Tree& condition, const Tree& body) {
  return node([=](Variables& variables) {
    while (is_true(condition->run(variables))) body->run(variables);
    return Value();
  });
}

Tree print(const Tree& value) {
  return node([=](Variables& variables) {
    std::puts(to_text(value->run(variables)).c_str());
    return Value();
  });
}

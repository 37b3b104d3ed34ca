#include "value.hpp"

#include <cmath>
#include <stdexcept>

namespace {

template <typename Number>
Value arithmetic(char operation, Number left, Number right) {
  if ((operation == '/' || operation == '%') && right == 0) throw std::runtime_error("division by zero");
  switch (operation) {
    case '+':
      return left + right;
    case '-':
      return left - right;
    case '*':
      return left * right;
    case '/':
      return left / right;
    case '<':
      return static_cast<long>(left < right);
    case '=':
      return static_cast<long>(left == right);
    default:
      if constexpr (std::is_integral_v<Number>) {
        return left % right;
      } else {
        return std::fmod(left, right);
      }
  }
}

double as_real(const Value& value) {
  return std::holds_alternative<long>(value) ? static_cast<double>(std::get<long>(value))
                                             : std::get<double>(value);
}

}  // namespace

Value apply(char operation, const Value& left, const Value& right) {
  if (std::holds_alternative<std::string>(left) || std::holds_alternative<std::string>(right)) {
    if (operation == '+') return to_text(left) + to_text(right);
    throw std::runtime_error(std::string("cannot apply ") + operation + " to " + to_text(left));
  }
  if (std::holds_alternative<double>(left) || std::holds_alternative<double>(right)) {
    return arithmetic(operation, as_real(left), as_real(right));
  }
  return arithmetic(operation, std::get<long>(left), std::get<long>(right));
}

bool is_true(const Value& value) {
  if (const auto* text = std::get_if<std::string>(&value)) return !text->empty();
  return as_real(value) != 0;
}

std::string to_text(const Value& value) {
  if (const auto* text = std::get_if<std::string>(&value)) return *text;
  if (const auto* whole = std::get_if<long>(&value)) return std::to_string(*whole);
  return std::to_string(std::get<double>(value));
}

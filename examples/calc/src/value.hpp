#pragma once

#include <string>
#include <variant>

using Value = std::variant<long, double, std::string>;

Value apply(char operation, const Value& left, const Value& right);
bool is_true(const Value& value);
std::string to_text(const Value& value);

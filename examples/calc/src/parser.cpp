#include "parser.hpp"

#include <algorithm>
#include <map>
#include <stdexcept>

#include "lexer.hpp"

namespace {

class Parser {
 public:
  explicit Parser(const std::string& source) : tokens_(tokenize(source)) {}

  Program program() {
    const Tree body = statements_until("");
    return {body, slots_.size()};
  }

 private:
  std::string take() {
    if (tokens_[next_].empty()) throw std::runtime_error("the script ends too early");
    return tokens_[next_++];
  }

  bool accept(const std::string& token) {
    return tokens_[next_] == token && (token.empty() || !take().empty());
  }

  void expect(const std::string& token) {
    if (!accept(token)) throw std::runtime_error("expected " + token + " before " + take());
  }

  std::size_t slot(const std::string& name) { return slots_.emplace(name, slots_.size()).first->second; }

  Tree operand() {
    const std::string token = take();
    if (token == "(") {
      Tree inner = expression();
      expect(")");
      return inner;
    }
    if (token[0] == '"') return constant(token.substr(1, token.size() - 2));
    if (token[0] < '0' || token[0] > '9') return variable(slot(token));
    return token.find('.') == std::string::npos ? constant(std::stol(token)) : constant(std::stod(token));
  }

  Tree expression(std::size_t level = 0) {
    static const std::vector<std::vector<std::string>> levels = {{"<", "=="}, {"+", "-"}, {"*", "/", "%"}};
    if (level == levels.size()) return operand();
    Tree left = expression(level + 1);
    while (std::count(levels[level].begin(), levels[level].end(), tokens_[next_]) > 0) {
      const char operation = take()[0];
      left = binary(operation, left, expression(level + 1));
    }
    return left;
  }

  Tree statements_until(const std::string& end) {
    std::vector<Tree> statements;
    while (!accept(end)) statements.push_back(statement());
    return block(statements);
  }

  Tree braces() {
    expect("{");
    return statements_until("}");
  }

  Tree statement() {
    const std::string word = take();
    if (word == "while" || word == "if") {
      const Tree condition = expression();
      const Tree body = braces();
      return word == "while" ? loop(condition, body)
                             : branch(condition, body, accept("else") ? braces() : block({}));
    }
    if (word != "print") expect("=");
    const Tree value = expression();
    expect(";");
    return word == "print" ? print(value) : assignment(slot(word), value);
  }

  std::vector<std::string> tokens_;
  std::size_t next_ = 0;
  std::map<std::string, std::size_t> slots_;
};

}  // namespace

Program parse(const std::string& source) {
  return Parser(source).program();
}

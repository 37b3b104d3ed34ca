#include <fmt/core.h>

#include "pgoloop/compare/profiles.hpp"
#include "pgoloop/toolchain/symbol_names.hpp"

namespace pgoloop::compare {
namespace {

// The same for an instrumented and a sampled function.
std::string symbol_of(const std::string& name) {
  return bare_name(name.substr(name.rfind(';') + 1));
}

std::set<std::string> symbols_of_several(const std::vector<std::set<std::string>>& profiles) {
  std::set<std::string> several;
  for (const std::set<std::string>& names : profiles) {
    std::map<std::string, std::string_view> first;
    for (const std::string& name : names) {
      const auto [known, is_new] = first.try_emplace(symbol_of(name), without_promotion(name));
      if (known->second != without_promotion(name)) several.insert(known->first);
    }
  }
  return several;
}

}  // namespace

FunctionLabels::FunctionLabels(const std::vector<std::set<std::string>>& profiles) {
  const std::set<std::string> several = symbols_of_several(profiles);
  // For each function, the names that it goes by.
  std::map<std::string, Strings> functions;
  for (const std::set<std::string>& names : profiles) {
    for (const std::string& name : names) {
      const std::string symbol = symbol_of(name);
      functions[several.contains(symbol) ? std::string(without_promotion(name)) : symbol].push_back(name);
    }
  }
  std::map<std::string, Strings> by_short_name;
  for (const auto& [function, names] : functions)
    by_short_name[short_name(symbol_of(function))].push_back(function);

  for (const auto& [short_form, alike] : by_short_name) {
    std::map<std::string, int> uses;
    for (const std::string& function : alike) ++uses[profile::display_name(function)];
    std::map<std::string, int> numbers;
    for (const std::string& function : alike) {
      const std::string whole = profile::display_name(function);
      const std::string told_apart =
          uses[whole] == 1 ? whole : fmt::format("{} [{} of {}]", whole, ++numbers[whole], uses[whole]);
      for (const std::string& name : functions[function])
        labels_[name] = alike.size() == 1 ? short_form : told_apart;
    }
  }
}

}  // namespace pgoloop::compare

#include "pgoloop/profile/respell.hpp"

namespace pgoloop::profile {

void respell_sources(const Toolchain& toolchain, const Profile& profile, const Respelling& respell,
                     const fs::path& text) {
  write_text(toolchain, profile, text);
  std::string respelled;
  for_each_line(text, [&](std::string_view line) {
    const std::size_t separator = line.starts_with('#') ? std::string_view::npos : line.rfind(';');
    if (separator != std::string_view::npos) {
      respelled += respell(std::string(line.substr(0, separator)));
      line.remove_prefix(separator);
    }
    respelled.append(line).push_back('\n');
  });
  write_file(text, respelled);
}

SourcePlace place_of_source(const std::string& spelled) {
  std::string_view rest = spelled;
  while (rest.starts_with("../")) rest.remove_prefix(3);
  if (rest.size() < spelled.size() && rest.starts_with("source/"))
    return {false, std::string(rest.substr(7))};
  if (rest.size() < spelled.size() && rest.starts_with("build/")) return {true, std::string(rest.substr(6))};
  return {false, spelled};
}

}  // namespace pgoloop::profile

#include "render.hpp"

#include <kainjow/mustache.hpp>
#include <nlohmann/json.hpp>

#include "pgoloop/support/installation.hpp"

namespace pgoloop::site {
namespace {

namespace mustache = kainjow::mustache;

mustache::data data_of(const Json& json) {
  if (json.is_object()) {
    mustache::data object;
    for (const auto& [name, member] : json.items()) object.set(name, data_of(member));
    return object;
  }
  if (json.is_array()) {
    mustache::data list(mustache::data::type::list);
    for (const Json& element : json) list.push_back(data_of(element));
    return list;
  }
  if (json.is_boolean()) return {json.get<bool>()};
  if (json.is_null() || (json.is_string() && json.get_ref<const std::string&>().empty())) return {false};
  return {json.is_string() ? json.get<std::string>() : json.dump()};
}

std::string fill(const std::string& name, const Document& content) {
  Document copy = content;
  mustache::data data = data_of(copy.json());
  for (const fs::directory_entry& part : fs::directory_iterator(page_directory() / "parts")) {
    if (part.path().extension() != ".html") continue;
    data.set(part.path().stem().string() + ".html",
             mustache::partial([text = read_file(part)] { return text; }));
  }
  mustache::mustache page(read_file(page_directory() / (name + ".html")));
  std::string html = page.render(data);
  if (!page.is_valid())
    throw failure("the template " + name + ".html is damaged: " + page.error_message(),
                  "install pgoloop again");
  return html;
}

std::string scripts_for(const std::string& body) {
  std::string scripts;
  if (contains(body, "data-chart=\"")) {
    if (!fs::exists(PGOLOOP_D3))
      throw failure("charts need " PGOLOOP_D3, "install d3 version 3 (Debian: apt-get install libjs-d3)");
    scripts = "/* d3, copyright Mike Bostock, under the BSD licence with 3 clauses */\n" +
              read_file(PGOLOOP_D3) + "\n;";
    for (const char* name : {"charts.js", "flame.js"}) scripts += read_file(page_directory() / name);
  }
  for (const char* name : {"tables.js", "site.js"}) scripts += read_file(page_directory() / name);
  return scripts;
}

}  // namespace

std::string render(const Site& site, const Page& page) {
  Document content = {{"project", site.workspace.project.filename()},
                      {"online", site.medium == Medium::Daemon},
                      {"title", page.title}};
  Document frame = content;
  content.add(page.content);
  const std::string body = fill(page.name, content);
  frame.add({{"body", body},
             {"is_live", page.is_live && site.medium == Medium::Daemon},
             {"is_" + page.name, true},
             {"style", read_file(page_directory() / "site.css")},
             {"scripts", scripts_for(body)}});
  return fill("layout", frame);
}

std::string error_page(const Site& site, int status, const Error& error) {
  static const std::map<int, std::string> titles = {
      {400, "That cannot be shown"}, {404, "Not found"}, {503, "The daemon is stopping"}};
  const std::string title = titles.contains(status) ? titles.at(status) : "Something went wrong";
  return render(site, {"error", title, {{"message", error.what()}, {"hint", error.hint()}}});
}

std::string sign_in_page(bool was_wrong) {
  return render({}, {"sign-in", "Sign in", {{"was_wrong", was_wrong}}});
}

}  // namespace pgoloop::site

#include "pgoloop/daemon/order.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <nlohmann/json.hpp>

#include "home.hpp"
#include "pgoloop/store/bisections.hpp"
#include "pgoloop/store/generations.hpp"
#include "pgoloop/support/document.hpp"

namespace pgoloop::daemon {
namespace {

constexpr const char* order_example =
    R"(send {"arguments": ["run"], "directory": "/project", "environment": {"PATH": "/usr/bin"}})";

std::string text_of(const Json& value, std::string_view member) {
  if (value.is_string() && !contains(value.get_ref<const std::string&>(), {"\0", 1})) return value;
  throw bad_input(fmt::format("'{}' must hold text, without NUL", member), order_example);
}

std::optional<std::string> value_of_flag(const Strings& arguments, const std::string& flag) {
  std::optional<std::string> value;
  for (std::size_t i = 1; i < arguments.size(); ++i) {
    if (arguments[i - 1] == flag) value = arguments[i];
    if (arguments[i].starts_with(flag + "=")) value = arguments[i].substr(flag.size() + 1);
  }
  return value;
}

void adopt(const Order& order) {
  if (::chdir(order.directory.c_str()) != 0)
    throw os_error("enter the directory", order.directory.string(), ExitStatus::BadInput);
  ::clearenv();
  for (const auto& [name, value] : order.environment) ::setenv(name.c_str(), value.c_str(), 1);
  ::umask(order.umask);
}

}  // namespace

Order order_here(const Strings& arguments, const fs::path& directory) {
  Order order{arguments, directory, {}, static_cast<int>(::umask(022))};
  ::umask(order.umask);
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (const std::size_t equals = text.find('='); equals != std::string_view::npos && equals > 0)
      order.environment.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  return order;
}

std::string order_text(const Order& order) {
  return Document::of(order).text();
}

Order parse_order(const std::string& json) {
  const Json document = Json::parse(json, nullptr, false);
  if (!document.is_object()) throw bad_input("a job is a JSON object", order_example);
  Order order;
  for (const auto& [name, value] : document.items()) {
    if (name == "arguments" && value.is_array()) {
      for (const Json& word : value) order.arguments.push_back(text_of(word, name));
    } else if (name == "directory") {
      order.directory = text_of(value, name);
    } else if (name == "environment" && value.is_object()) {
      for (const auto& [variable, text] : value.items())
        order.environment[text_of(variable, name)] = text_of(text, name);
    } else if (name == "umask" && value.is_number_unsigned() && value <= 0777) {
      order.umask = value;
    } else {
      throw bad_input(
          fmt::format("'{}' is no member of a job, or has the wrong type", printable(name.substr(0, 100))),
          order_example);
    }
  }
  if (order.arguments.empty() || (order.arguments.front() != "run" && order.arguments.front() != "bisect"))
    throw bad_input(R"('arguments' must start with "run" or "bisect")", order_example);
  if (!order.directory.is_absolute()) throw bad_input("'directory' must be an absolute path", order_example);
  if (!document.contains("environment")) throw bad_input("'environment' is missing", order_example);
  return order;
}

JobId enqueue(store::Store& store, const Order& order) {
  const bool refreshes = std::ranges::count(order.arguments, "--from-uploads") > 0;
  std::string kind = refreshes ? "refresh" : "run";
  store::JobNeeds needs{.profile = value_of_flag(order.arguments, "--profile"),
                        .replay = value_of_flag(order.arguments, "--replay")};
  if (order.arguments.front() == "bisect") {
    kind = store::bisect_job;
    // A command may hold a secret, so only the words that name a generation are stored.
    std::ranges::copy_if(order.arguments, std::back_inserter(needs.others),
                         [&](const std::string& word) { return find_generation(store, word).has_value(); });
  }
  JobId job{};
  store.transaction([&] {
    job = queue_job(store, kind, order.directory, needs);
    replace_secret_file(Home(store.root()).order(job), order_text(order));
  });
  return job;
}

void forget_order(const fs::path& store_root, JobId job) {
  std::error_code not_ours;
  fs::remove(Home(store_root).order(job), not_ours);
}

void work_on(const fs::path& store_root, JobId job, const std::function<void(const Order&)>& work) {
  // The daemon ignores some of these, and a build must not inherit that.
  for (const int signal : {SIGPIPE, SIGINT, SIGTERM, SIGHUP}) std::signal(signal, SIG_DFL);
  store::Store store(store_root, store::Purpose::Change);
  const FileLock in_use = store.lock(LockMode::Shared);
  const std::optional<store::RunningJob> claimed = claim_job(store, job);
  if (!claimed) return;
  try {
    const Order order = parse_order(read_file(Home(store_root).order(job)));
    adopt(order);
    work(order);
    // It may have been something like --help, which makes no generation.
    if (find_job(store, job)->pid == ::getpid())
      finish_job(store, job, {}, bad_input("the arguments started no run", order_example));
  } catch (const std::exception& exception) {
    finish_job(store, job, {}, as_error(exception));
  }
  if (find_job(store, job)->finished_at) forget_order(store_root, job);
}

}  // namespace pgoloop::daemon

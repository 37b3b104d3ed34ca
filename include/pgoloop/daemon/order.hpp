// What a queued job is to run. It may hold secrets, so it is an owner-only file and not a row.
#pragma once

#include <map>

#include "pgoloop/store/jobs.hpp"

namespace pgoloop::daemon {

struct Order {
  Strings arguments;  // from "run" or "bisect" on
  fs::path directory;
  std::map<std::string, std::string> environment;
  int umask = 022;

  void fields(auto& field) {
    field("arguments", arguments);
    field("directory", directory);
    field("environment", environment);
    field("umask", umask);
  }
  bool operator==(const Order&) const = default;
};

// With this process's environment and umask.
Order order_here(const Strings& arguments, const fs::path& directory);
// As JSON, which cannot hold bytes that are not UTF-8.
std::string order_text(const Order& order);
// Bad input names the member.
Order parse_order(const std::string& json);

// Both the row and the file are on disk when this returns.
JobId enqueue(store::Store& store, const Order& order);
void forget_order(const fs::path& store_root, JobId job);

// Makes this process the job's worker, with its directory and environment, and records how `work`
// failed. Does nothing if the job is no longer queued.
void work_on(const fs::path& store_root, JobId job, const std::function<void(const Order&)>& work);

}  // namespace pgoloop::daemon

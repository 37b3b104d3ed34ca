// What the shim asks of the pgoloop that runs the build, which alone talks to other machines.
// These are records (support/records.hpp) in local calls.
#pragma once

#include "pgoloop/support/text.hpp"

namespace pgoloop::actions {

// The answer comes once all that is wanted and that the server has is in the local cache.
struct CacheCall {
  Strings wanted_keys;
  Strings wanted_blobs;

  // An entry of the local cache, to be uploaded meanwhile.
  std::string key;
  std::string entry;
  Strings blobs;
  bool is_new = false;  // else the server may well have it

  void fields(const auto& visit) {
    visit("wanted_key", wanted_keys);
    visit("wanted_blob", wanted_blobs);
    visit("key", key);
    visit("entry", entry);
    visit("blob", blobs);
    visit("is_new", is_new);
  }
};

// The answer is the name of the node on which the command succeeded, or is empty.
struct NodeCall {
  Strings argv;
  std::string directory;
  Strings environment;
  int cpus = 1;

  void fields(const auto& visit) {
    visit("arg", argv);
    visit("directory", directory);
    visit("variable", environment);
    visit("cpus", cpus);
  }
};

// Whom the shim can call during one build. An address is empty if there is no such helper.
struct Helpers {
  std::string cache_address;
  std::string cluster_address;
  int cluster_cpus = 0;
  int node_cpus = 0;
  // The build starts enough commands to fill the cluster, of which only this many may work here at once.
  int local_jobs = 0;

  bool has_cluster() const { return !cluster_address.empty(); }
  void fields(const auto& visit) {
    visit("cache_address", cache_address);
    visit("cluster_address", cluster_address);
    visit("cluster_cpus", cluster_cpus);
    visit("node_cpus", node_cpus);
    visit("local_jobs", local_jobs);
  }
};

}  // namespace pgoloop::actions

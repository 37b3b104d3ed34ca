#pragma once

#include "pgoloop/engine/job.hpp"
#include "pgoloop/engine/project_files.hpp"
#include "pgoloop/model/build.hpp"
#include "pgoloop/model/plan.hpp"
#include "pgoloop/profile/profile.hpp"
#include "pgoloop/toolchain/toolchain.hpp"

namespace pgoloop::stages {

using engine::Change;
using engine::Earlier;
using engine::Key;
using engine::Workplace;

// What is settled before a job's first stage. A stage that reads one of these puts it in its key.
struct Setup {
  const Plan& plan;
  const buildsys::HostSettings& host;
  const Toolchain& toolchain;
  engine::ProjectFiles& files;
  bool retrain = false;  // run the workloads even if nothing seems to have changed

  const fs::path& project() const { return files.tree().root; }
};

// "train", or "train:NAME" if the plan has several workloads.
inline std::string stage_name_for(const Plan& plan, const collect::Workload& workload,
                                  const std::string& kind) {
  return plan.workloads.size() == 1 ? kind : kind + ":" + workload.name;
}
inline Strings for_each_workload(const Plan& plan, const std::string& kind) {
  Strings names;
  for (const collect::Workload& workload : plan.workloads)
    names.push_back(stage_name_for(plan, workload, kind));
  return names;
}

inline profile::Profile file_of(const store::Store& store, const StoredProfile& stored) {
  return {store.checked_object(stored.hash), stored.kind};
}

}  // namespace pgoloop::stages

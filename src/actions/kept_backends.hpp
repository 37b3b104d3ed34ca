// The cached backends that one link can use, and what its run of lld does to them.
#pragma once

#include "pgoloop/actions/backends.hpp"

namespace pgoloop::actions {

// A backend is known by its name, which is lld's key.
class KeptBackends {
 public:
  KeptBackends(Backends backends, const Cache& cache)
      : backends_(std::move(backends)), cache_(cache), shared_(cache.folder().backends_of(backends_.group)) {}

  // Restores the remarks of the backends that lld reused. False if one of those was damaged or did not fit
  // the shared input, and is now gone or replaced.
  bool take_hits(LinkObservation& link) const;
  // After a run that skipped backends: the names of those that neither cache has in a form that fits.
  Strings fetch_what_is_missing(const Observation& run) const;
  // Those that ended count even if the link failed later. Gives the CPU time of each.
  std::vector<double> keep_new(const Observation& run) const;
  void remove_files(const Observation& run) const;

 private:
  // A backend that lld ran.
  struct Work {
    std::string name;
    float started_at = 0;
    std::string remarks;
    bool may_be_kept = true;
  };

  Hash key_of(const std::string& name) const { return hash_bytes(backends_.group.hex + name); }
  bool is_remarks_file(const std::string& path) const;
  bool spoils_backend(const Access& access) const;
  void keep(const Work& work) const;
  bool fits_shared_input(const Entry& entry) const;
  std::optional<Entry> fitting_entry(const std::string& name) const;
  bool bring_back(const std::string& name, const Entry& entry) const;
  std::optional<Entry> entry_of(const Access& hit) const;
  bool take_hit(const Access& hit, std::vector<Access>& restored) const;

  Backends backends_;
  const Cache& cache_;
  fs::path shared_;
};

}  // namespace pgoloop::actions

// What the database says of its own health, and of the files that it names.
#pragma once

#include <map>
#include <set>

#include "pgoloop/store/store.hpp"

namespace pgoloop::store {

// Both throw Damage. The first leaves out the large tables, none of which says what is in use.
void require_sound_records(const Store& store);
void require_sound_database(const Store& store);

struct ObjectUsers {
  std::set<GenerationId> generations;
  std::set<Hash> uploads;  // whose samples it holds
  bool is_registered_binary = false;
};

// Every object that must be there.
std::map<Hash, ObjectUsers> objects_in_use(const Store& store);

// Forgets the uploads and the registered binary that a lost object held, so that they can be sent again.
void forget_object(Store& store, const Hash& object, const ObjectUsers& users);
// It keeps its labels and its records, but is no success any more.
void mark_damaged(Store& store, GenerationId generation, const std::string& why);

}  // namespace pgoloop::store

#pragma once

#include <nlohmann/json_fwd.hpp>

namespace pgoloop {

using Json = nlohmann::ordered_json;

}  // namespace pgoloop

#pragma once

#include "pgoloop/stages/build.hpp"

namespace pgoloop::stages {

// For Build::linked_archives. Under ThinLTO those hold bitcode alone, and `pgoloop install` refuses them.
Strings linked_archives(const Builder& builder, const Workplace& place);

}  // namespace pgoloop::stages

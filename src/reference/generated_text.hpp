// Tells real differences in generated text from those that any two builds have.
#pragma once

#include "pgoloop/support/text.hpp"

namespace pgoloop::reference {

// With dates, times and the build tree's number replaced by a mark.
std::string without_volatile_parts(const std::string& text);

// The first position at which the lines differ in more than those parts.
std::optional<std::size_t> first_real_difference(const Strings& a, const Strings& b);

// Whether `optimized` differs from two reference builds only as those differ from each other, as with a
// random name or seed.
bool varies_alike(Strings reference, Strings again, Strings optimized);

// Whether a second reference build explains why `optimized` differs from the first, which may be from an
// earlier job.
inline bool is_explained(const Strings& reference, const Strings& again, const Strings& optimized,
                         bool reference_is_old) {
  return (reference_is_old && !first_real_difference(again, optimized)) ||
         varies_alike(reference, again, optimized);
}

}  // namespace pgoloop::reference

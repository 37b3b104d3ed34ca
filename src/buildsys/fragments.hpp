#pragma once

#include "pgoloop/buildsys/fragment.hpp"

namespace pgoloop::buildsys {

Fragment bazel_fragment(const FragmentRequest& request);
Fragment cmake_fragment(const FragmentRequest& request);
Fragment meson_fragment(const FragmentRequest& request);
Fragment make_fragment(const FragmentRequest& request);

}  // namespace pgoloop::buildsys

#include <gtest/gtest.h>

#include "../../../pch/pgoloop_pch.hpp"

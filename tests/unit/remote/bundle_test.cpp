#include "pgoloop/remote/bundle.hpp"

#include <gtest/gtest.h>

#include <random>

#include "pgoloop/actions/cache_folder.hpp"
#include "pgoloop/support/web_address.hpp"

namespace pgoloop::remote {
namespace {

BundledEntry any_entry(std::mt19937& random) {
  std::string bytes(1 + random() % 40, '\0');
  for (char& byte : bytes) byte = "\n 07af\0"[random() % 7];
  return {hash_bytes(bytes).hex, bytes};
}

TEST(Bundle, ComesBackWholeAndNeverWithACutEntry) {
  std::mt19937 random(21);
  Bundle bundle;
  for (int round = 0; round < 100; ++round) {
    const BundledEntry newest = random() % 4 == 0 && !bundle.empty() ? bundle.back() : any_entry(random);
    bundle = with_newest(newest, bundle);
    ASSERT_EQ(bundle.front(), newest);
    ASSERT_EQ(std::ranges::count(bundle, newest), 1);
    ASSERT_LE(bundle.size(), actions::max_entries_of_a_key);

    const std::string bytes = encode(bundle);
    ASSERT_EQ(decode_bundle(bytes), bundle);
    for (const BundledEntry& entry :
         decode_bundle(bytes.substr(0, random() % bytes.size())).value_or(Bundle()))
      ASSERT_EQ(std::ranges::count(bundle, entry), 1);
  }
}

TEST(Bundle, NamesNoFileOutsideTheCache) {
  EXPECT_FALSE(decode_bundle("../../../../../../../../etc/motd 1\nx"));
  EXPECT_FALSE(decode_bundle("<html>Sign in</html>"));
}

TEST(WebAddress, HasItsPathWithoutTheLastSlash) {
  EXPECT_EQ(parse_web_address("https://[::1]:8/a/b/")->origin, "https://[::1]:8");
  EXPECT_EQ(parse_web_address("https://[::1]:8/a/b/")->path, "/a/b");
  EXPECT_EQ(parse_web_address("http://host/")->path, "");
  for (const char* url : {"host", "ftp://host", "http://me@host", "http://host/a b", "http://host?x"})
    EXPECT_FALSE(parse_web_address(url)) << url;
}

}  // namespace
}  // namespace pgoloop::remote

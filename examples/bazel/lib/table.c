#include "lib/table.h"

enum { Slots = 1 << 16 };
static unsigned keys[Slots];
static unsigned counts[Slots];

static unsigned hash(const char* word) {
  unsigned value = 2166136261U;
  while (*word != '\0') value = (value ^ (unsigned char)*word++) * 16777619U;
  return value | 1;
}

__attribute__((noinline)) static unsigned slot_of(unsigned key) {
  unsigned slot = key % Slots;
  while (keys[slot] != 0 && keys[slot] != key) slot = (slot + 1) % Slots;
  keys[slot] = key;
  return slot;
}

unsigned count_word(const char* word) {
  return ++counts[slot_of(hash(word))];
}

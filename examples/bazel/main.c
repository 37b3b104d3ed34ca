// wordcount N: counts the different words among N made-up ones.
#include <stdio.h>
#include <stdlib.h>

#include "lib/table.h"

static void spell(unsigned number, char* word) {
  for (; number > 0; number /= 26) *word++ = (char)('a' + number % 26);
  *word = '\0';
}

int main(int argc, char** argv) {
  unsigned different = 0;
  char word[8];
  for (unsigned long left = argc > 1 ? strtoul(argv[1], NULL, 10) : 0; left > 0; --left) {
    spell((unsigned)(left * left % 30011), word);
    different += count_word(word) == 1;
  }
  printf("%u\n", different);
}

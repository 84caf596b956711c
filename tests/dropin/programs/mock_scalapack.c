/* As a library, a pdgemm that prints its panel width. With -DMAIN, a program that calls it on
 * argv[1] rows, and then prints the width that other routines would get. */
#include <stdio.h>
#include <stdlib.h>

int pilaenv_(const int* context, const char* type);

#ifdef MAIN
void pdgemm_(const char* transa, const char* transb, const int* m, const int* n, const int* k, ...);

int main(int argc, char** argv) {
  const int m = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 0, n = 100;
  pdgemm_("N", "N", &m, &n, &n);
  printf("then %d\n", pilaenv_(&n, "D"));
}
#else
int pilaenv_(const int* context, const char* type) { return context && type ? 32 : 0; }

void pdgemm_(const char* transa, const char* transb, const int* m, const int* n, const int* k) {
  printf("%c%c %d %d %d by %d\n", *transa, *transb, *m, *n, *k, pilaenv_(m, "D"));
}
#endif

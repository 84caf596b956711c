#include "cli/suites.h"

namespace gm::cli {

const std::vector<Suite>& suites() {
  static const std::vector<Suite> all{
      {"sgemm",
       "large float products, in all four transposes",
       {"--type s --trans all 1024 2048 4096 8192 16384 8192x8192x256"}},
      {"dgemm",
       "large double products, in all four transposes",
       {"--type d --trans all 2048 4096 8192 16384 24576"}},
      {"complex",
       "large complex products, in four transposes",
       {"--type c,z --trans nn,nt,tn,tt 8192"}},
      {"syrk",
       "large rank updates, in both transposes and triangles",
       {"--type s,d --routine syrk --trans all --uplo all 8192"}},
      {"odd",
       "near the four suites above: odd sizes and leading dimensions, and beta 1",
       {"--type s --trans nt --pad 2 1023x1025x1021 8191x8193x255",
        "--type s,d --trans tn --pad 2 2047x2049x2051 8193x8191x8195",
        "--type s,d --layout row --beta 1 4097x4095x4099 16383x16385x16381",
        "--type s,d --trans tt --pad 1 4096", "--type s --beta 1 1024 8192x8192x256",
        "--type s,d --beta 1 2048 8192", "--type c,z --trans cn --pad 2 8193x8191x8195",
        "--type c,z --trans nt --pad 1 --beta 1 8192",
        "--type s,d --routine syrk --trans t --uplo upper --pad 2 8191x8195",
        "--type s,d --routine syrk --pad 1 --beta 1 8192"}},
      {"refused",
       "hard data: three families that the certificate passes, four that it may refuse",
       {"--type s,d --family relu,sparse-10,phi-1,phi-4,triangular,rotated,identity 4096 8192"}},
      {"accuracy",
       "E on every family, with short and long k",
       {"--type s,d --family all --seconds 0 4096x4096x256 4096 2048x2048x32768"}},
      {"memory",
       "memory-bound work: gemv, thin products, batches, Hadamard and dot products",
       {"--type s,d --routine gemv --trans all 16384 3x2^25 2^25x3",
        "--type s,d 3x2^24x3 3x3x2^24 32x32x2^21", "--type s,d --trans tn 2^24x3x3 16384x16x16384",
        "--type s,d --batch 2^22 3", "--type s,d --batch 2^19 8", "--type s,d --batch 2^17 16",
        "--type s,d --batch 2^15 32", "--type s,d --routine had --trans nn,nt,tt 8192",
        "--type s,d --routine gedot 8192"}},
      {"small",
       "small calls, queued back to back",
       {"--type s,d --seconds 0.1 4 16 32 64 128 256",
        "--type s,d --seconds 0.1 --routine gemv --trans all 16 64 256 1024"}},
      {"host",
       "arrays in ordinary host memory",
       {"--type s,d --memory ordinary --seconds 0.2 4 16 64 256 512",
        "--type s,d --memory ordinary --seconds 0.2 --routine gemv 64 4096",
        "--type s,d --memory ordinary --trans all 1024 2048 4096 8192"}},
      {"sweep", "random routines, types, shapes and data, drawn from --seed", {}, sweep_case},
      {"thin", "random memory-bound shapes of 256 to 512 MiB, drawn from --seed", {}, thin_case},
  };
  return all;
}

const Suite& find_suite(const std::string& typed) {
  Words names;
  for (const Suite& suite : suites()) names.emplace_back(suite.name);
  try {
    return suites()[parse_choice(typed, names)];
  } catch (const UsageError&) {
    throw UsageError(text(in_quotes(typed), " is neither a shape, such as 4096 or 100x200x300, ",
                          "nor a suite: ", joined(names, ", ")));
  }
}

}  // namespace gm::cli

// A libFuzzer target for the decoders. An input's first byte picks the sample that it replaces.
#include <cstdlib>
#include <deque>
#include <filesystem>
#include <fstream>

#include "unit/decode/damage.h"

using olap::testing::DamageTrial;
using olap::testing::samples;

// Seeds the corpus, which is the last argument if that is a folder.
extern "C" int LLVMFuzzerInitialize(int* count, char*** arguments) {
  const std::filesystem::path corpus = (*arguments)[*count - 1];
  for (size_t i = 0; std::filesystem::is_directory(corpus) && i < samples().size(); ++i) {
    std::ofstream(corpus / ("sample" + std::to_string(i)), std::ios::binary)
        << static_cast<char>(i) << samples()[i].input;
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  static std::deque<DamageTrial> trials(samples().begin(), samples().end());
  if (size > 0) {
    trials[static_cast<uint8_t>(data[0]) % trials.size()].is_accepted({data + 1, size - 1});
  }
  return 0;
}

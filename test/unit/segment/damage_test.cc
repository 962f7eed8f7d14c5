// A table's owner can store any bytes. They give an error or some values, and never a crash.
#include <gtest/gtest.h>

#include <cstring>
#include <random>

#include "engine/runtime/error.h"
#include "engine/segment/chunk.h"
#include "unit/support/stored_values.h"
#include "unit/support/test_table.h"

namespace olap::test {
namespace {

class Damaged : public testing::Test {
 protected:
  void write(int rows) {
    table.columns[0].encoding = OLAP_ENCODING_DICTIONARY;
    std::vector<OlapValue> values;
    for (int64_t row = 0; row < rows; ++row) {
      values.insert(values.end(),
                    {integer_value(row % 5), row % 7 == 0 ? null_value() : integer_value(row / 40),
                     integer_value(static_cast<int64_t>(random())), float_value(row % 9 / 4.0),
                     float_value(row % 3 / 7.0), decimal_value(row % 4, row % 3),
                     text_value(std::to_string(row % 11)), text_value(std::string(16, 'u'))});
    }
    store.write(table.get(), values);
  }

  // Reads everything, and checks what operators rely on. Returns the error's message, if any.
  std::string read_all() {
    try {
      store.in_job([&] {
        const Segment segment(table.get(), store.segments()[0], CacheUse::kBypass);
        for (int column = 0; column < table.get().column_count; ++column) {
          expect_within(*segment.column(column), segment.summary().column(column).shape);
        }
      });
    } catch (const EngineError& error) {
      EXPECT_EQ(error.sqlstate, sqlstate::kDataCorrupted) << error.what();
      return error.what();
    }
    return "";
  }

  static void expect_within(const Column& column, const Shape& shape) {
    std::vector<uint64_t> codes(kBlockRows + kSimdPadding);
    const uint32_t count = std::min(kBlockRows, column.row_count());
    column.decode(0, count, codes.data());
    codes[count] = column.code_at(column.row_count() - 1);
    const CodeBook& book = column.book();
    const auto is_within = [&](uint64_t code) {
      if (code == kNullCode || code > book.max_code) {
        return code == kNullCode && shape.nullable;
      }
      if (shape.form == Form::kBytes) {
        return book.bytes(code).size() <= shape.max_length && code <= shape.max_distinct;
      }
      const int64_t word = word_of(shape, word_value(shape, book.word(code)));
      return word >= shape.range.min && word <= shape.range.max;
    };
    EXPECT_TRUE(std::all_of(codes.begin(), codes.begin() + count + 1, is_within));
  }

  void spoil(std::string& bytes) {
    char& byte = bytes[random() % bytes.size()];
    switch (random() % 8) {
      case 0:
        bytes.resize(&byte - bytes.data());
        break;
      case 1:
        byte = static_cast<char>(~byte);
        break;
      default:
        byte = static_cast<char>(byte ^ 1 << random() % 8);
    }
  }

  std::mt19937_64 random{4};
  TestTable table{OLAP_INT16,   OLAP_INT32,   OLAP_INT64, OLAP_FLOAT64,
                  OLAP_FLOAT32, OLAP_NUMERIC, OLAP_TEXT,  OLAP_UUID};
  MemoryStore store;
};

TEST_F(Damaged, ErrorNamesTableSegmentAndColumn) {
  write(35000);
  auto& chunks = store.stored[0].chunks;
  ASSERT_EQ(read_all(), "");
  const auto size_of = [](const auto& chunk) { return chunk.second.size(); };
  const uint32_t largest = std::ranges::max_element(chunks, {}, size_of)->first;
  chunks[largest][20] ^= 1;
  const std::string start = "column \"c2\" of segment 0 of table \"t\" is damaged: chunk ";
  EXPECT_EQ(read_all(), start + std::to_string(largest) + " fails its checksum");
  chunks.erase(largest);
  EXPECT_EQ(read_all(), start + std::to_string(largest) + " is missing");
}

TEST_F(Damaged, EveryChangeToAChunkIsNoticed) {
  write(100);
  const std::string intact = store.stored[0].chunks[0];
  for (int round = 0; round < 200; ++round) {
    spoil(store.stored[0].chunks[0] = intact);
    EXPECT_NE(read_all(), "");
  }
}

TEST_F(Damaged, SummaryCannotMisleadOperators) {
  write(100);
  const std::string intact = store.stored[0].summary;
  int refused = 0;
  for (int round = 0; round < 1500; ++round) {
    spoil(store.stored[0].summary = intact);
    refused += read_all().empty() ? 0 : 1;
  }
  EXPECT_GT(refused, 500);
}

TEST_F(Damaged, EveryChangeToASummaryFailsItsChecksum) {
  write(100);
  const std::string intact = store.stored[0].summary;
  for (int round = 0; round < 500; ++round) {
    spoil(store.stored[0].summary = intact);
    EXPECT_EQ(olap_summary_is_intact(store.segments()[0].summary, 100),
              store.stored[0].summary == intact);
  }
}

TEST_F(Damaged, NewerFormatIsNoDamage) {
  write(10);
  store.stored[0].summary = write_summary({.version = kFormatVersion + 1}, {}, {});
  try {
    const Summary summary(table.get(), store.segments()[0]);
    ADD_FAILURE() << "it was read";
  } catch (const Error& error) {
    EXPECT_STREQ(error.state(), sqlstate::kNotSupported);
  }
}

TEST_F(Damaged, ContentsWithAValidChecksum) {
  write(100);
  MemoryStore::Stored& segment = store.stored[0];
  std::string intact(decompressed_size(segment.chunks[0]), '\0');
  decompress_chunk(segment.chunks[0], intact);
  int refused = 0;
  for (int round = 0; round < 6000; ++round) {
    std::string contents = intact;
    spoil(contents);
    segment.chunks[0] = compress_chunk(contents);
    const ContentHash hash = hash_chunk(segment.chunks[0]);
    std::memcpy(segment.summary.data() + offsetof(SummaryHeader, hash), &hash, sizeof(hash));
    refused += read_all().empty() ? 0 : 1;
  }
  EXPECT_GT(refused, 1000);
  EXPECT_LT(refused, 6000);
}

TEST_F(Damaged, ColumnOfAnotherTypeIsNotReinterpreted) {
  write(10);
  table.columns[1].type = OLAP_INT64;
  EXPECT_NE(read_all().find("does not fit the column's type"), std::string::npos);
}

}  // namespace
}  // namespace olap::test

// Encoding the columns of a star-tree's records.
#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "engine/segment/column.h"

namespace olap {

// A book of bytes with memory of its own. Code i + 1 has entry(i).
class BytesBook {
 public:
  BytesBook(OlapType type, bool ordered, size_t count,
            const std::function<std::string_view(size_t)>& entry);

  [[nodiscard]] const CodeBook& get() const { return book_; }

 private:
  Buffer offsets_;
  Buffer text_;
  CodeBook book_;
};

using RecordWord = std::function<std::optional<int64_t>(uint32_t record)>;
using RecordBytes = std::function<std::optional<std::string_view>(uint32_t record)>;

// Of the shape, only the type, form and scale count.
Part encode_words(const Shape& shape, uint32_t count, const RecordWord& word_of_record);
Part encode_bytes(OlapType type, uint32_t count, const RecordBytes& bytes_of_record);

// Code i + 1 has words[i], and these ascend.
Part encode_with_dictionary(const Shape& shape, std::span<const int64_t> words, uint32_t count,
                            const CodeSource& codes);

}  // namespace olap

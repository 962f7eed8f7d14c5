// An operator over columns in memory, which records what a sort asks of it.
#pragma once

#include <algorithm>
#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "engine/runtime/job.h"
#include "engine/values/operator.h"

namespace olap {

struct SourceColumn {
  Shape shape;
  std::vector<OlapValue> values{};
  bool has_book = false;  // of bytes
};

// Each batch of a column with a book is coded by one sorted dictionary.
class Dictionary {
 public:
  explicit Dictionary(const SourceColumn& column) {
    std::vector<std::string_view> entries;
    for (const OlapValue& value : column.values) {
      if (value.kind != OLAP_VALUE_NULL) {
        entries.push_back(bytes_of(value));
      }
    }
    std::ranges::sort(entries);
    entries.erase(std::unique(entries.begin(), entries.end()), entries.end());
    for (const std::string_view entry : entries) {
      offsets_.push_back(text_.append(entry).size());
    }
    text_.append(kSimdPadding, '\0');
    book_ = {.shape = column.shape,
             .kind = CodeBook::Kind::kBytes,
             .max_code = entries.size(),
             .offsets = offsets_.data(),
             .text = text_.data()};
  }

  [[nodiscard]] const CodeBook& book() const { return book_; }

 private:
  std::string text_;
  std::vector<uint32_t> offsets_{0, 0};
  CodeBook book_;
};

class TableSource final : public Operator {
 public:
  TableSource(const std::vector<SourceColumn>& columns, int workers, uint32_t batch_rows)
      : columns_(columns), workers_(workers), batch_rows_(batch_rows), decoded_(columns.size()) {
    for (const SourceColumn& column : columns) {
      shapes_.push_back(column.shape);
      dictionaries_.push_back(column.has_book ? std::make_unique<Dictionary>(column) : nullptr);
    }
  }

  [[nodiscard]] std::span<const Shape> shapes() const override { return shapes_; }
  [[nodiscard]] uint64_t max_rows() const override { return kUnknownCount; }
  void offer_threshold(int column, const std::shared_ptr<const Threshold>& bound) override {
    threshold_column_ = column;
    threshold_ = bound;
  }
  int open() override { return static_cast<int>(workers_.size()); }

  // Workers take turns, so that all get rows even on one thread. Drops all that the threshold
  // allows.
  Batch* next(int worker) override {
    checkpoint();
    auto& [arena, turn] = workers_[worker];
    arena.reset();
    auto* rows = arena.allocate<size_t>(batch_rows_);
    const size_t total = columns_[0].values.size();
    for (size_t start = 0; (start = (turn++ * workers_.size() + worker) * batch_rows_) < total;) {
      uint32_t count = 0;
      for (size_t row = start; row < std::min(start + batch_rows_, total); ++row) {
        rows[count] = row;
        count += is_needed(row) ? 1 : 0;
      }
      if (count > 0) {
        return &arena.create<Rows>(*this, std::span(rows, count), arena);
      }
    }
    return nullptr;
  }

  // How many of the column's values were asked for.
  [[nodiscard]] size_t decoded(int column) const { return decoded_[column]; }
  [[nodiscard]] const Threshold* threshold() const { return threshold_.get(); }

 private:
  class Rows final : public Batch {
   public:
    Rows(TableSource& source, std::span<const size_t> rows, Arena& arena)
        : Batch(source.shapes_, rows.size(), arena, {1, source.columns_[0].values.size()}),
          source_(source),
          rows_(rows) {}

    Vector values(int column) override {
      source_.decoded_[column] += size();
      const SourceColumn& whole = source_.columns_[column];
      const OlapValue* values = map<OlapValue>([&](size_t row) { return whole.values[row]; });
      return from_values(values, 1, whole.shape, size(), arena());
    }
    const CodeBook* code_book(int column) override {
      return source_.dictionaries_[column] ? &source_.dictionaries_[column]->book() : nullptr;
    }
    const uint32_t* codes(int column) override {
      return map<uint32_t>([&](size_t row) {
        const OlapValue& value = source_.columns_[column].values[row];
        return value.kind == OLAP_VALUE_NULL ? 0 : code_book(column)->lower_bound(bytes_of(value));
      });
    }
    Batch& subset(Positions positions) override {
      auto* rows = arena().allocate<size_t>(positions.size());
      std::ranges::transform(positions, rows,
                             [this](uint16_t position) { return rows_[position]; });
      return arena().create<Rows>(source_, std::span(rows, positions.size()), arena());
    }

   private:
    template <typename T, typename Convert>
    T* map(Convert convert) {
      T* out = arena().allocate<T>(size());
      std::ranges::transform(rows_, out, convert);
      return out;
    }

    TableSource& source_;
    std::span<const size_t> rows_;
  };

  struct Worker {
    Arena arena;
    size_t turn = 0;
  };

  [[nodiscard]] bool is_needed(size_t row) const {
    if (threshold_ == nullptr) {
      return true;
    }
    const OlapValue& value = columns_[threshold_column_].values[row];
    if (value.kind == OLAP_VALUE_NULL) {
      return threshold_->nulls_needed;
    }
    const int64_t word = word_of(shapes_[threshold_column_], value);
    return threshold_->descending ? word >= threshold_->word : word <= threshold_->word;
  }

  const std::vector<SourceColumn>& columns_;
  std::vector<Shape> shapes_;
  std::vector<std::unique_ptr<Dictionary>> dictionaries_;
  std::vector<Worker> workers_;
  uint32_t batch_rows_;
  std::vector<std::atomic<size_t>> decoded_;
  int threshold_column_ = 0;
  std::shared_ptr<const Threshold> threshold_;
};

}  // namespace olap

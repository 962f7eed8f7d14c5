#include "engine/write/writer.h"

#include <algorithm>
#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "engine/abi/segment.h"
#include "engine/runtime/error.h"
#include "engine/runtime/job.h"

namespace olap {

// What writing needs of a table's description, in memory of its own.
class TableCopy {
 public:
  explicit TableCopy(const OlapTable& table)
      : table_(table),
        columns_(table.columns, table.columns + table.column_count),
        sort_by_(table.sort_by, table.sort_by + table.sort_by_count) {
    table_.name = names_.emplace_back(table.name).c_str();
    table_.columns = columns_.data();
    table_.sort_by = sort_by_.data();
    for (OlapColumn& column : columns_) {
      column.name = names_.emplace_back(column.name).c_str();
      column.missing = {};
    }
  }
  TableCopy(const TableCopy&) = delete;
  TableCopy& operator=(const TableCopy&) = delete;
  ~TableCopy() = default;

  [[nodiscard]] const OlapTable& get() const { return table_; }

 private:
  OlapTable table_;
  std::vector<OlapColumn> columns_;
  std::vector<int> sort_by_;
  std::deque<std::string> names_;
};

namespace {

class Flush final : public JobBody {
 public:
  Flush(std::shared_ptr<const TableCopy> table, std::vector<RowBuffer> buffers, bool seal)
      : table_(std::move(table)), buffers_(std::move(buffers)), seal_(seal) {}

  void run() override {
    for (RowBuffer& buffer : buffers_) {
      buffer.flush(seal_);
    }
  }

 private:
  std::shared_ptr<const TableCopy> table_;
  std::vector<RowBuffer> buffers_;
  bool seal_;
};

}  // namespace
}  // namespace olap

OlapWriter* olap_writer_create(const OlapTable* table, OlapError* error) {
  std::unique_ptr<OlapWriter> writer;
  olap::guarded(error, [&] {
    writer = std::make_unique<OlapWriter>(
        OlapWriter{std::make_shared<const olap::TableCopy>(*table), {}, {}});
  });
  return writer.release();
}

void olap_writer_destroy(OlapWriter* writer) {
  delete writer;
}

bool olap_writer_append(OlapWriter* writer, const OlapValue* rows, size_t row_count,
                        OlapError* error) {
  // Rows are read once for each column, so they are taken in pieces that stay in the L1 cache.
  constexpr size_t kPieceRows = 128;
  return olap::guarded(error, [&] {
    const OlapTable& table = writer->table->get();
    for (size_t done = 0; done < row_count;) {
      if (writer->buffers.empty() || writer->buffers.back().room() == 0) {
        writer->buffers.emplace_back(table);
      }
      const size_t count = std::min({row_count - done, writer->buffers.back().room(), kPieceRows});
      writer->buffers.back().append(rows + done * table.column_count, count);
      done += count;
    }
  });
}

size_t olap_writer_memory(const OlapWriter* writer) {
  size_t bytes = 0;
  for (const olap::RowBuffer& buffer : writer->buffers) {
    bytes += buffer.memory();
  }
  return bytes;
}

bool olap_writer_is_full(const OlapWriter* writer) {
  if (writer->buffers.empty()) {
    return false;
  }
  const olap::RowBuffer& first = writer->buffers.front();
  return first.room() == 0 || first.fills_memory() ||
         first.estimate_stored_bytes() >= writer->table->get().segment_size;
}

OlapJob* olap_writer_flush(OlapWriter* writer, bool seal, OlapError* error) {
  OlapJob* job = nullptr;
  olap::guarded(error, [&] {
    writer->chains = {};
    job = olap::make_job(
        std::make_unique<olap::Flush>(writer->table, std::exchange(writer->buffers, {}), seal));
  });
  return job;
}

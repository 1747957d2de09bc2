package table

// Part describes one finished Parquet file of a table's rows.
type Part struct {
	// Path locates the file: within the spool in a manifest, and on the local
	// disk once it is handed to a destination.
	Path  string `json:"path"`
	Rows  int64  `json:"rows"`
	Bytes int64  `json:"bytes"`
	// Columns are the file's columns in order. They are fewer than the table's
	// when columns were discovered after the file was written.
	Columns []string `json:"columns"`
	// Filled counts the values that are not NULL in each of Columns.
	Filled []int64 `json:"filled"`
}

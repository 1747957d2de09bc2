package dataout

// The tables that all object types share.
const (
	Records = "OBJECT_WITH_OBJECT_PROPERTIES"
	Values  = "OBJECT_PROPERTIES"
	History = "OBJECT_PROPERTIES_HISTORY"
	SyncIDs = "SYNC_IDS"
)

// Their columns.
const (
	ObjectTypeID    = "OBJECTTYPEID"
	ObjectID        = "OBJECTID"
	Properties      = "PROPERTIES"
	CreatedAt       = "CREATEDAT"
	UpdatedAt       = "UPDATEDAT"
	Name            = "NAME"
	Value           = "VALUE"
	SourceType      = "SOURCETYPE"
	SourceID        = "SOURCEID"
	UpdatedByUserID = "UPDATEDBYUSERID"
	Gone            = "GONE"
)

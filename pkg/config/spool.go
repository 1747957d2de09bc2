package config

import (
	"encoding/base64"
	"errors"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// Spool is where Parquet parts wait between activities, and where state is kept.
type Spool struct {
	// Path is a folder, by default "spool" in StateDir. With Azure it holds only
	// passing copies, and is by default the system's temporary folder.
	Path  string
	Azure *AzureSpool
}

// AzureSpool is a folder in a container of Blob Storage or Data Lake Storage.
type AzureSpool struct {
	Account string
	// Container is a URL at the blob endpoint. Folder may be empty.
	Container, Folder string
	// AccountKey is empty where SignInAs names the Fabric destination whose identity to use.
	AccountKey Secret
	SignInAs   string
}

// DefaultSpool is that of a file which names none.
func (c *Config) DefaultSpool() Spool { return Spool{Path: filepath.Join(c.StateDir(), "spool")} }

func (c *Config) decodeSpool(n node) Spool {
	f := n.fields("path", "azure")
	if !f["azure"].isSet() {
		return Spool{Path: f["path"].filePath(c.DefaultSpool().Path)}
	}
	return Spool{Path: f["path"].filePath(os.TempDir()), Azure: c.decodeAzureSpool(f["azure"])}
}

func (c *Config) decodeAzureSpool(n node) *AzureSpool {
	f := n.fields("url", "account_key", "account_key_file", "sign_in_as")
	azure := parse(f["url"].required("the container's URL, such as https://acme.blob.core.windows.net/hubweave"), AzureSpool{}, parseContainer)
	switch keyed, as := !f["account_key"].isBlank() || !f["account_key_file"].isBlank(), f["sign_in_as"]; {
	case keyed == !as.isBlank():
		n.fail("exactly one way to sign in is needed", "set either account_key, or sign_in_as to the name of a Fabric destination")
	case keyed:
		azure.AccountKey = f.secret("account_key", "the storage account's access key")
		if _, err := base64.StdEncoding.DecodeString(azure.AccountKey.Reveal()); err != nil {
			n.fail("account_key is not an access key", "copy the key alone, not the connection string")
		}
	default:
		if azure.SignInAs = c.decodeDestinationName(as); c.destinations[azure.SignInAs].value.Fabric == nil {
			as.fail("a DuckDB destination has no identity", "name a Fabric destination, or set account_key")
		}
	}
	return &azure
}

// storageName keeps out what would mean something else in a URL. The service judges the rest.
var storageName = regexp.MustCompile(`^[\w$-]+$`)

// parseContainer also takes the abfss:// spelling of Data Lake Storage.
func parseContainer(text string) (azure AzureSpool, err error) {
	if rest, ok := strings.CutPrefix(text, "abfss://"); ok {
		name, place, _ := strings.Cut(rest, "@")
		host, folder, _ := strings.Cut(place, "/")
		text = "https://" + host + "/" + name + "/" + folder
	}
	u, err := parseSafeURL(text)
	if err != nil {
		return azure, err
	}
	if u.User != nil || u.RawQuery != "" {
		return azure, errors.New("use a URL without a password or a SAS token")
	}
	endpoint, path := u.Scheme+"://"+strings.Replace(strings.ToLower(u.Host), ".dfs.", ".blob.", 1), strings.Trim(u.Path, "/")
	azure.Account, _, _ = strings.Cut(strings.ToLower(u.Hostname()), ".")
	// An emulator has the account in the path.
	if _, err := netip.ParseAddr(u.Hostname()); err == nil || azure.Account == "localhost" {
		azure.Account, path, _ = strings.Cut(path, "/")
		endpoint += "/" + azure.Account
	}
	name, folder, _ := strings.Cut(path, "/")
	if name == "" {
		return azure, errors.New("add the container's name, as in https://acme.blob.core.windows.net/hubweave")
	}
	if !storageName.MatchString(azure.Account) || !storageName.MatchString(name) {
		return azure, errors.New("use only letters, digits and - in the names of the account and the container")
	}
	azure.Container, azure.Folder = endpoint+"/"+name, folder
	return azure, nil
}

package connect

import (
	"errors"
	"fmt"
	"io/fs"
	"sync/atomic"
	"syscall"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"

	"github.com/hubweave/hubweave/pkg/config"
	"github.com/hubweave/hubweave/pkg/spool"
	"github.com/hubweave/hubweave/pkg/warehouse/fabric"
)

func (p *Pool) openSpool(settings config.Spool) spool.Folder {
	azure := settings.Azure
	if azure == nil {
		return spool.Open(settings.Path)
	}
	place := spool.Azure{Container: azure.Container, Folder: azure.Folder, Account: azure.Account, Key: azure.AccountKey.Reveal(), Scratch: settings.Path}
	if azure.SignInAs != "" {
		place.SignIn = p.identityOf(azure.SignInAs)
	}
	return spool.OpenAzure(place)
}

// identityOf signs in as a Fabric destination does, and so follows its secret.
func (p *Pool) identityOf(name string) func() (azcore.TokenCredential, azcore.ClientOptions, error) {
	var made atomic.Pointer[fabric.Engine]
	return func() (credential azcore.TokenCredential, options azcore.ClientOptions, err error) {
		if made.Load() == nil {
			destination, err := p.Config().Destination(name)
			if err != nil {
				return nil, options, err
			}
			if destination.Fabric == nil {
				return nil, options, fmt.Errorf("the destination %s is no longer on Fabric; restart, so that `spool` is read again", name)
			}
			engine, err := p.fabric(name, *destination.Fabric)
			if err != nil {
				return nil, options, err
			}
			made.Store(engine)
		}
		credential, options = made.Load().SignIn()
		return credential, options, nil
	}
}

// CheckSpool fails if the spool cannot be used. A path that never will do is a *config.Error.
func (p *Pool) CheckSpool() error {
	err := p.spool.State().Probe()
	switch {
	case err == nil:
		return nil
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.ENOTDIR), errors.Is(err, syscall.EROFS):
		return &config.Error{Path: "spool.path", Cause: "the spool cannot be used: " + err.Error(), Fix: "name a folder that this user can write to"}
	}
	return fmt.Errorf("the spool cannot be used: %w", err)
}

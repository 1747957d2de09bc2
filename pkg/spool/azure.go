package spool

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/streaming"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/to"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/bloberror"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blockblob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/lease"
	"golang.org/x/sync/errgroup"
)

// Azure names a folder in a container of Blob Storage or Data Lake Storage.
type Azure struct {
	// Container is the container's URL at its blob endpoint. Folder may be empty.
	Container, Folder string
	// Account and Key sign the requests, unless SignIn is set.
	Account, Key string
	SignIn       func() (azcore.TokenCredential, azcore.ClientOptions, error)
	// Scratch is the directory under which local copies are made.
	Scratch string
}

// OpenAzure returns the top of a spool in Azure. It connects to nothing yet.
func OpenAzure(settings Azure) Folder {
	return Folder{store: &blobs{Azure: settings, scratch: scratch{parent: settings.Scratch}}}
}

const (
	// A try that stalls is repeated, and a long download goes on from where it was.
	tryLimit, mostResumes = 15 * time.Second, 40
	leaseFor              = 15 * time.Second
)

type blobs struct {
	Azure
	scratch
}

func (b *blobs) remote() bool              { return true }
func (b *blobs) path(name string) string   { return path.Join(b.Folder, name) }
func (b *blobs) locate(name string) string { return b.Container + "/" + b.path(name) }
func (b *blobs) below(dir string) *string  { return to.Ptr(strings.TrimPrefix(b.path(dir)+"/", "/")) }

// client is made for each call, so that a sign-in that fails at first can be mended. Connections are shared all the same.
func (b *blobs) client() (*container.Client, error) {
	options := &container.ClientOptions{}
	var credential azcore.TokenCredential
	var err error
	if b.SignIn != nil {
		if credential, options.ClientOptions, err = b.SignIn(); err != nil {
			return nil, err
		}
	}
	options.Retry = retrying(tryLimit)
	if credential != nil {
		return container.NewClient(b.Container, credential, options)
	}
	key, err := azblob.NewSharedKeyCredential(b.Account, b.Key)
	if err != nil {
		return nil, errors.New("`spool.azure.account_key` is not a storage account's key")
	}
	return container.NewClientWithSharedKeyCredential(b.Container, key, options)
}

func (b *blobs) call(op func(context.Context, *container.Client) error) error {
	client, err := b.client()
	if err != nil {
		return err
	}
	return explain(op(context.Background(), client))
}

func retrying(limit time.Duration) policy.RetryOptions {
	return policy.RetryOptions{MaxRetries: 3, RetryDelay: 200 * time.Millisecond, TryTimeout: limit}
}

// explain keeps only the code of a refusal, since its body echoes the request's signature.
func explain(err error) error {
	refusal, ok := errors.AsType[*azcore.ResponseError](err)
	switch {
	case !ok:
		return err
	case bloberror.HasCode(err, bloberror.BlobNotFound):
		return ErrMissing
	case bloberror.HasCode(err, bloberror.BlobAlreadyExists, bloberror.ConditionNotMet, bloberror.LeaseIDMissing, bloberror.LeaseAlreadyPresent):
		return fs.ErrExist
	case bloberror.HasCode(err, bloberror.ContainerNotFound):
		return errors.New("the storage account has no such container; create it, or correct `spool.azure.url`")
	case refusal.StatusCode == http.StatusForbidden, refusal.StatusCode == http.StatusUnauthorized:
		return fmt.Errorf("the storage account refused access (%s); check `spool.azure.account_key`, or give the identity "+
			"the role Storage Blob Data Contributor, and check the account's firewall", refusal.ErrorCode)
	}
	return fmt.Errorf("the storage account answered %d %s", refusal.StatusCode, refusal.ErrorCode)
}

func (b *blobs) download(name string, into io.Writer) error {
	return b.call(func(ctx context.Context, c *container.Client) error {
		reply, err := c.NewBlobClient(b.path(name)).DownloadStream(ctx, nil)
		if err != nil {
			return err
		}
		body := reply.NewRetryReader(ctx, &blob.RetryReaderOptions{MaxRetries: mostResumes})
		_, err = io.Copy(into, body)
		return errors.Join(err, body.Close())
	})
}

func (b *blobs) read(name string) ([]byte, error) {
	var data bytes.Buffer
	err := b.download(name, &data)
	return data.Bytes(), err
}

func (b *blobs) fetch(name string) (string, func(), error) {
	file, err := newDraft(b, "")
	if err != nil {
		return "", nil, err
	}
	if err := errors.Join(b.download(name, file), file.Close()); err != nil {
		file.discard()
		return "", nil, err
	}
	return file.Name(), file.discard, nil
}

func (b *blobs) write(name string, data []byte, replace bool) error {
	return b.upload(name, bytes.NewReader(data), int64(len(data)), replace)
}

func (b *blobs) keep(local, name string) error {
	file, err := os.Open(local)
	if err != nil {
		return err
	}
	defer draft{file}.discard()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	return b.upload(name, file, info.Size(), true)
}

func (b *blobs) upload(name string, data io.ReadSeeker, size int64, replace bool) error {
	// A retry after a lost reply finds the name taken, and only this shows by whom.
	const writerKey = "Writer"
	writer := rand.Text()
	options := &blockblob.UploadOptions{Metadata: map[string]*string{writerKey: &writer}}
	if !replace {
		options.AccessConditions = &blob.AccessConditions{ModifiedAccessConditions: &blob.ModifiedAccessConditions{IfNoneMatch: to.Ptr(azcore.ETagAny)}}
	}
	return b.call(func(ctx context.Context, c *container.Client) error {
		target := c.NewBlockBlobClient(b.path(name))
		const leastPerSecond = 256 << 10
		patient := policy.WithRetryOptions(ctx, retrying(tryLimit+time.Duration(size/leastPerSecond)*time.Second))
		_, err := target.Upload(patient, streaming.NopCloser(data), options)
		if !errors.Is(explain(err), fs.ErrExist) {
			return err
		}
		found, failure := target.GetProperties(ctx, nil)
		if by := found.Metadata[writerKey]; failure != nil || by != nil && *by == writer {
			return failure
		}
		return err
	})
}

func (b *blobs) list(dir string) (names []string, err error) {
	err = b.call(func(ctx context.Context, c *container.Client) error {
		for pages := c.NewListBlobsHierarchyPager("/", &container.ListBlobsHierarchyOptions{Prefix: b.below(dir)}); pages.More(); {
			page, err := pages.NextPage(ctx)
			if err != nil {
				return err
			}
			for _, folder := range page.Segment.BlobPrefixes {
				names = append(names, path.Base(*folder.Name))
			}
			for _, file := range page.Segment.BlobItems {
				names = append(names, path.Base(*file.Name))
			}
		}
		return nil
	})
	slices.Sort(names)
	return slices.Compact(names), err
}

// remove deletes the deepest names first: in Data Lake Storage a folder is a blob too, which must be empty.
func (b *blobs) remove(name string) error {
	return b.call(func(ctx context.Context, c *container.Client) error {
		depth := func(name string) int { return strings.Count(name, "/") }
		doomed := []string{b.path(name)}
		for pages := c.NewListBlobsFlatPager(&container.ListBlobsFlatOptions{Prefix: b.below(name)}); pages.More(); {
			page, err := pages.NextPage(ctx)
			if err != nil {
				return err
			}
			for _, file := range page.Segment.BlobItems {
				doomed = append(doomed, *file.Name)
			}
		}
		slices.SortFunc(doomed, func(a, b string) int { return cmp.Compare(depth(b), depth(a)) })
		var deleting errgroup.Group
		deleting.SetLimit(32)
		for i, name := range doomed {
			if i > 0 && depth(name) < depth(doomed[i-1]) && deleting.Wait() != nil {
				break
			}
			deleting.Go(func() error {
				if _, err := c.NewBlobClient(name).Delete(ctx, nil); !errors.Is(explain(err), ErrMissing) {
					return err
				}
				return nil
			})
		}
		return deleting.Wait()
	})
}

// lock holds a lease, which runs out soon after its holder has stopped renewing it.
func (b *blobs) lock(ctx context.Context, name string) (func(), error) {
	if err := b.write(name, nil, false); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	client, err := b.client()
	if err != nil {
		return nil, err
	}
	held, err := lease.NewBlobClient(client.NewBlobClient(b.path(name)), nil)
	for err == nil {
		if _, err = held.AcquireLease(ctx, int32(leaseFor.Seconds()), nil); !errors.Is(explain(err), fs.ErrExist) {
			break
		}
		time.Sleep(100 * time.Millisecond)
		err = ctx.Err()
	}
	if err != nil {
		return nil, explain(err)
	}
	holding, stop := context.WithCancel(context.Background())
	go func() {
		for ticks := time.Tick(leaseFor / 3); holding.Err() == nil; <-ticks {
			_, _ = held.RenewLease(policy.WithRetryOptions(holding, retrying(time.Second)), nil) // there are two more tries before it runs out
		}
	}()
	return func() {
		stop()
		releasing, cancel := context.WithTimeout(context.Background(), leaseFor)
		defer cancel()
		_, _ = held.ReleaseLease(releasing, nil)
	}, nil
}

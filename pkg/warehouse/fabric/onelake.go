package fabric

import (
	"context"
	"errors"
	"net/http"
	"os"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azdatalake/directory"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azdatalake/file"

	"github.com/hubweave/hubweave/pkg/warehouse"
)

const (
	chunkBytes      = 8 << 20
	chunksAtOnce    = 4
	deniedInOneLake = giveRole + ", and " + allowOneLake
)

// oneLake stores files under paths that start with a workspace's id.
type oneLake struct {
	endpoint   string
	credential *principal
	client     azcore.ClientOptions
}

// upload streams a local file from disk, replacing whatever is at path.
func (l *oneLake) upload(ctx context.Context, local, path string) (err error) {
	source, err := os.Open(local)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, source.Close()) }()
	client, err := file.NewClient(l.endpoint+"/"+path, l.credential, &file.ClientOptions{ClientOptions: l.client})
	if err != nil {
		return err
	}
	return warehouse.Retry(ctx, func() error {
		err := l.credential.renewing(func() error {
			_, err := client.Create(ctx, nil)
			if err == nil {
				err = client.UploadFile(ctx, source, &file.UploadFileOptions{ChunkSize: chunkBytes, Concurrency: chunksAtOnce})
			}
			return explainHTTP("upload to OneLake", l.endpoint, deniedInOneLake, err)
		})
		switch {
		case answered(err, http.StatusBadRequest) && !errors.Is(err, errEveryPath): // as a new Lakehouse does for some seconds
			return &warehouse.Fault{Message: err.Error(), Retries: patient, Pause: l.client.Retry.RetryDelay}
		case answered(err, http.StatusNotFound): // the Lakehouse was deleted, and a later try makes another
			return &warehouse.Fault{Message: err.Error()}
		}
		return err
	})
}

// remove deletes a folder and all that it holds, if it exists.
func (l *oneLake) remove(ctx context.Context, path string) error {
	client, err := directory.NewClient(l.endpoint+"/"+path, l.credential, &directory.ClientOptions{ClientOptions: l.client})
	if err != nil {
		return err
	}
	err = l.credential.renewing(func() error {
		_, err := client.Delete(ctx, nil)
		return explainHTTP("remove uploads from OneLake", l.endpoint, deniedInOneLake, err)
	})
	if answered(err, http.StatusNotFound) {
		return nil
	}
	return err
}

package filestore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"go.opentelemetry.io/collector/config/configopaque"
)

// MaxSize is the most that S3 takes in one request.
const MaxSize = 5 << 30

// An upload may take a minute, and a second for each 100 KB.
const (
	leastUploadTime = time.Minute
	timePerByte     = 10 * time.Microsecond
)

// S3 names a bucket. Without keys, they are looked for where the AWS tools do.
type S3 struct {
	Bucket          string              `mapstructure:"bucket"`
	Prefix          string              `mapstructure:"prefix"`
	Region          string              `mapstructure:"region"`
	Endpoint        string              `mapstructure:"endpoint"`
	AccessKeyID     string              `mapstructure:"access_key_id"`
	SecretAccessKey configopaque.String `mapstructure:"secret_access_key"`
}

// Validate implements confmap's Validator.
func (c *S3) Validate() error {
	switch endpoint, err := url.Parse(c.Endpoint); {
	case c.Bucket == "":
		return errors.New("bucket must be set")
	case c.Endpoint != "" && (err != nil || endpoint.Scheme != "http" && endpoint.Scheme != "https"):
		return errors.New("endpoint must be an http or https URL")
	case (c.AccessKeyID == "") != (c.SecretAccessKey == ""):
		return errors.New("access_key_id and secret_access_key must be set together")
	}
	return nil
}

type bucket struct {
	*S3
	client *s3.Client
}

func (c *S3) open(ctx context.Context) (*bucket, error) {
	settings := aws.Config{Credentials: credentials.NewStaticCredentialsProvider(c.AccessKeyID, string(c.SecretAccessKey), "")}
	if c.AccessKeyID == "" {
		var err error
		if settings, err = config.LoadDefaultConfig(ctx); err != nil {
			return nil, fmt.Errorf("s3: %w", err)
		}
	}
	return &bucket{c, s3.NewFromConfig(settings, func(o *s3.Options) {
		o.Region = cmp.Or(c.Region, o.Region, "us-east-1")
		if c.Endpoint != "" { // other servers seldom have a name for each bucket, or Amazon's newer checksums
			o.BaseEndpoint, o.UsePathStyle, o.RequestChecksumCalculation = &c.Endpoint, true, aws.RequestChecksumCalculationWhenRequired
		}
	})}, nil
}

func (b *bucket) keep(ctx context.Context, key string, file *File) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, leastUploadTime+time.Duration(file.Size)*timePerByte)
	defer cancel()
	key = strings.TrimPrefix(path.Join(b.Prefix, key), "/")
	contentType, _ := file.keptAs()
	_, err := b.client.PutObject(ctx, &s3.PutObjectInput{
		Bucket: &b.Bucket, Key: &key, ContentType: &contentType, ContentLength: &file.Size, Body: io.NewSectionReader(file.spooled, 0, file.Size),
	})
	return "s3://" + b.Bucket + "/" + key, err
}

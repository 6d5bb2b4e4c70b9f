// Package deploy tests the deployment files with the tools that read them, where those are installed.
package deploy

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	apps "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/kubernetes/scheme"
)

func command(t *testing.T, name string, arguments ...string) *exec.Cmd {
	t.Helper()
	if _, err := exec.LookPath(name); err != nil {
		t.Skipf("needs %s; .ci/run installs it", name)
	}
	return exec.Command(name, arguments...)
}

func output(t *testing.T, command *exec.Cmd) []byte {
	t.Helper()
	var complaints bytes.Buffer
	command.Stderr = &complaints
	data, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, &complaints)
	}
	return data
}

var pinned = regexp.MustCompile(`:v?\d+\.\d+`)

var secrets = []string{"POSTGRES_PASSWORD=a", "S3_ACCESS_KEY=b", "S3_SECRET_KEY=c"}

func compose(t *testing.T, environment []string) *exec.Cmd {
	config := command(t, "docker-compose", "--file=../docker-compose.yml", "--env-file="+os.DevNull, "config", "--format=json")
	config.Env = append([]string{"HOME=" + t.TempDir()}, environment...)
	return config
}

func TestComposeIsPinnedAndOnLoopback(t *testing.T) {
	var file struct {
		Services map[string]struct {
			Image string
			Build any
			Ports []struct {
				HostIP string `json:"host_ip"`
			}
		}
	}
	if err := json.Unmarshal(output(t, compose(t, secrets)), &file); err != nil || len(file.Services) == 0 {
		t.Fatal("no services:", err)
	}
	for name, service := range file.Services {
		if service.Build == nil && !pinned.MatchString(service.Image) {
			t.Errorf("%s: %s is not pinned", name, service.Image)
		}
		for _, port := range service.Ports {
			if port.HostIP != "127.0.0.1" {
				t.Errorf("%s listens on %q", name, port.HostIP)
			}
		}
	}
}

func TestComposeHasNoDefaultSecret(t *testing.T) {
	for i, secret := range secrets {
		name, _, _ := strings.Cut(secret, "=")
		said, err := compose(t, slices.Delete(slices.Clone(secrets), i, i+1)).CombinedOutput()
		if err == nil || !bytes.Contains(said, []byte(name)) {
			t.Errorf("without %s: %v, %s", name, err, said)
		}
	}
}

// The tests run Temporal at the version in go.mod, so the images must be of that one.
func TestImagesFollowGoMod(t *testing.T) {
	read := func(path string) string {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return string(data)
	}
	modules, images := read("../go.mod"), read("../docker-compose.yml")+read("Dockerfile")
	for image, module := range map[string]string{
		"golang": "\ntoolchain go", "temporalio/server": "go.temporal.io/server v", "temporalio/admin-tools": "go.temporal.io/server v", "temporalio/ui": "ui-server/v2 v",
	} {
		_, rest, _ := strings.Cut(modules, module)
		if want := image + ":" + strings.Fields(rest)[0]; !strings.Contains(images, want) {
			t.Errorf("no image %s", want)
		}
	}
}

func TestKubernetesManifestsFitTheAPI(t *testing.T) {
	strict := serializer.NewCodecFactory(scheme.Scheme, serializer.EnableStrict).UniversalDeserializer()
	for _, folder := range []string{"kubernetes/base", "kubernetes/site"} {
		workers := 0
		for document := range bytes.SplitSeq(output(t, command(t, "kubectl", "kustomize", folder)), []byte("\n---\n")) {
			object, _, err := strict.Decode(document, nil, nil)
			if err != nil {
				t.Errorf("%s: %v", folder, err)
			}
			if deployment, ok := object.(*apps.Deployment); ok {
				workers++
				pod := deployment.Spec.Template.Spec
				if !*pod.SecurityContext.RunAsNonRoot || !pinned.MatchString(pod.Containers[0].Image) {
					t.Errorf("%s: the worker may run as root, or %s is not pinned", folder, pod.Containers[0].Image)
				}
			}
		}
		if workers != 1 {
			t.Errorf("%s has %d deployments", folder, workers)
		}
	}
}

#include "support/secrets.h"

#include <stdlib.h>

#include "testing.h"

#define M SECRET_MASK
#define THIRTY_SIX "abcdefghijklmnopqrstuvwxyz0123456789"

static void assert_masked_as(const char *line, const char *expected)
{
    char *once = mask_secrets(line);
    char *twice = mask_secrets(once);
    assert_string_equal(once, expected);
    assert_string_equal(twice, expected);
    free(once);
    free(twice);
}

TEST(secrets_are_masked_and_the_rest_of_the_line_stays)
{
    static const char *const cases[][2] = {
        {"app --secretkey=s3 --accesskey s3 --api-keys=s3", "app --secretkey=" M " --accesskey " M " --api-keys=" M},
        {"env AWS_SECRETKEY=s3 app --secrets=s3 --hotkey=f", "env AWS_SECRETKEY=" M " app --secrets=" M " --hotkey=f"},
        {"app --api-key=s3 --n 3", "app --api-key=" M " --n 3"},
        {"app --token s3 -password -s3x --apiKey s3", "app --token " M " -password " M " --apiKey " M},
        {"app '--password=two words' x", "app --password=" M " x"},
        {"app --secret 'two words' x", "app --secret " M " x"},
        {"env KEY=s3 PGPASSWORD=s3 OPENAI_KEY_2=s3 N=3 app",
         "env KEY=" M " PGPASSWORD=" M " OPENAI_KEY_2=" M " N=3 app"},
        {"env DB_PASS=s3 SECRET_KEY_BASE=s3", "env DB_PASS=" M " SECRET_KEY_BASE=" M},
        {"app --env=HF_TOKEN=s3,s3 db.password=s3", "app --env=HF_TOKEN=" M " db.password=" M},
        {"srun --export=ALL,HF_TOKEN=s3,N=3", "srun --export=ALL,HF_TOKEN=" M ",N=3"},
        {"app --key " THIRTY_SIX, "app --key " M},
        {"sh -c 'TOKEN=s3 app --n 3 --token \"s3 s3\"; ls'", "sh -c 'TOKEN=" M " app --n 3 --token " M "; ls'"},
        {"sh -c 'sh -c \"app --token s3\"'", "sh -c 'sh -c '\\''app --token " M "'\\'''"},
        {"ssh host 'app --token s3 x'", "ssh host 'app --token " M " x'"},
        {"python -c 'login(3, token=\"s3\")'", "python -c 'login(3, token=" M ")'"},
        {"app https://me:s3@host/a@b --db=pg://me:s/3@host", "app https://me:" M "@host/a@b --db=pg://me:" M "@host"},
        {"app redis://:s@3@host https://" THIRTY_SIX "@host", "app redis://:" M "@host https://" M "@host"},
        {"app 'https://me:s3[cut]'", "app 'https://me:" M "[cut]'"},
        {"app 'https://host/?n=3&sig=s3&key=s3#top'", "app 'https://host/?n=3&sig=" M "&key=" M "#top'"},
        {"curl -H 'Authorization: Basic s3' -H x-api-key:s3", "curl -H 'Authorization: " M "' -H x-api-key:" M},
        {"curl '--header=Cookie: a=s3; b=s3' -u me:s3", "curl '--header=Cookie: " M "' -u me:" M},
        {"app 'Bearer s3'", "app 'Bearer " M "'"},
        {"app '{\"n\": 3, \"api_key\": \"s3 s3\"}'", "app '{\"n\": 3, \"api_key\": \"" M "\"}'"},
        {"app 'Server=a;Pwd=s3;N=3'", "app 'Server=a;Pwd=" M ";N=3'"},
        {"app ghp_" THIRTY_SIX " -t hf_" THIRTY_SIX " x=sk-" THIRTY_SIX, "app " M " -t " M " x=" M},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_masked_as(cases[i][0], cases[i][1]);
}

TEST(ordinary_arguments_are_not_masked)
{
    static const char *const lines[] = {
        "app --max-tokens=128 --tokenizer x --key-size 3 --token-file a --password-file=b --keys 3 --monkey 5",
        "app --eos-token '</s>' --pad_token=x --ms-per-token 3 --author me --bypass x --passes 2",
        "sort --key=2 --sort-key name --key name --key /etc/key.pem SORT_KEY=name",
        "ffmpeg -pass 1 --auth none --no-password file --token --verbose --token -v PWD=/home",
        "app https://host:8080/a@b ssh://git@host/x 'http://[::1]:80/?n=3' secret:latest token password",
        "docker run -u 1000:1000 hf_model_with_a_rather_long_name_of_words sk-learn 0123456789abcdef0123456789",
        "sh -c 'TOKEN= app \"a  b\" | tee x' '' 'it'\\''s' 'open",
    };
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        assert_masked_as(lines[i], lines[i]);
}

RUN_TESTS(cmocka_unit_test(secrets_are_masked_and_the_rest_of_the_line_stays),
          cmocka_unit_test(ordinary_arguments_are_not_masked))

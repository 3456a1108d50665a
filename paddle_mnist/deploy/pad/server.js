// Requests. Addresses are relative, so that the pad works under a path prefix.

const CHINESE = [
  [/larger than (\d+) MB/, "文件超过 $1 MB，请缩小或拆分。"],
  [/more than (\d+) megapixels/, "图片超过 $1 百万像素，请裁剪或缩小。"],
  [/more than (\d+) pages/, "文件超过 $1 页，请拆分。"],
  [/more than ([\d,]+) /, "图片中的内容太多（上限 $1），请只保留手写部分。"],
  [/is not a PNG/, "这不是图片或 PDF，请另存为 PNG、JPEG 或 PDF。"],
  [/needs a password/, "文件有密码，请另存一份不带密码的。"],
  [/cannot be read/, "文件已损坏，请重新保存或复制。"],
  [/no such model/, "没有这个模型，请另选一个。"],
  [/does not answer/, "服务器没有回应，请确认它仍在运行。"],
  [/./, "出错了。"],
];
const NO_ANSWER = "The server does not answer. Check that it is still running.";

let largestUpload = Infinity;

export function inBothLanguages(message) {
  const [pattern, chinese] = CHINESE.find(([pattern]) => pattern.test(message));
  return `${chinese.replace("$1", message.match(pattern)[1])}\n${message}`;
}

export async function modelNames() {
  const response = await fetch("models");
  largestUpload = Number(response.headers.get("X-Largest-Upload") ?? Infinity);
  return response.json();
}

// The response, or an Error with the server's message.
export async function post(address, body) {
  if (body.size > largestUpload) {
    throw new Error(`The file is larger than ${largestUpload >> 20} MB. Shrink or split it.`);
  }
  const response = await fetch(address, { method: "POST", body }).catch(() => null);
  if (response?.ok) return response;
  const reply = await response?.json().catch(() => null);
  throw new Error(reply?.message ?? NO_ANSWER);
}

// The result of each page as soon as it is read, with the number of `pages`.
export async function* predict(body, options) {
  const query = Object.entries({ details: 1, ...options }).filter(([, value]) => value);
  const response = await post(`predict?${new URLSearchParams(query)}`, body);
  const pages = Number(response.headers.get("X-Pages") ?? 1);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  try {
    for (let rest = "", count = 0; count < pages; ) {
      const { value } = await reader.read().catch(() => ({}));
      if (value === undefined) throw new Error(NO_ANSWER);
      const lines = value.split("\n");
      lines[0] = rest + lines[0];
      rest = lines.pop();
      count += lines.length;
      for (const line of lines) yield { ...JSON.parse(line), pages };
    }
  } finally {
    reader.cancel().catch(() => {});
  }
}
